import pandas as pd

customers = pd.read_csv("customers.csv", dtype={"postcode": str})
names = customers["name"].str.strip().str.title().str.normalize("NFKD")
parts = customers["email"].str.extract(r"(?P<user>[^@]+)@(?P<domain>.+)")
print(names.value_counts().sort_index(), parts["domain"].str.upper().value_counts().sort_index())
print(customers["postcode"].str.startswith("0").sum(), names.str.len().describe())
