"""Writes the samples in this folder with other people's software.

Needs openpyxl and cryptography. The samples are committed; tests do not run this.
"""

from datetime import UTC, date, datetime
from ipaddress import IPv4Address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from openpyxl import Workbook

HERE = Path(__file__).resolve().parent


def write_orders() -> None:
    book = Workbook()
    book.active.title = "Cover"
    book.active.append(["Orders of March"])
    sheet = book.create_sheet("Orders")
    sheet.append(["Exported from the till"])
    sheet.append([])
    sheet.append(["zip", "name", "due", "amount", "paid"])
    sheet.append([1067, "Zoë", date(2026, 3, 1), 1234.5, True])
    sheet.append([75001, "=B4", datetime.fromisoformat("2026-03-15T09:30"), -7, False])
    for cell in sheet["A"][3:]:
        cell.number_format = "00000"
    book.save(HERE / "orders.xlsx")


def write_certificates() -> None:
    """A root, whose key is thrown away, and a certificate that it signed. That one's key protects nothing."""
    root_key, site_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    root_name, site_name = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("toolcrib test root", "site.test"))
    names = x509.SubjectAlternativeName([x509.DNSName("site.test"), x509.IPAddress(IPv4Address("127.0.0.1"))])
    start, end = datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
    key = site_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    for file, subject, owner, extension, tail in (
        ("root.pem", root_name, root_key, x509.BasicConstraints(ca=True, path_length=0), b""),
        ("site.pem", site_name, site_key, names, key),
    ):
        draft = x509.CertificateBuilder(root_name, subject, owner.public_key(), x509.random_serial_number(), start, end)
        certificate = draft.add_extension(extension, critical=False).sign(root_key, SHA256())
        (HERE / file).write_bytes(certificate.public_bytes(Encoding.PEM) + tail)


if __name__ == "__main__":
    write_orders()
    write_certificates()
