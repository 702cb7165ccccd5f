use toolcrib_extract::{Error, Format};

use crate::{read_as, sample, sample_bytes};

#[test]
fn headers_the_html_body_and_forwarded_messages_are_read_and_attachments_named() {
    let expected = "From: Zoë <zoe@a.test>\nTo: ann@a.test\nDate: 2026-03-03T09:15:00+01:00\nSubject: Café\n\n\
        It holds 10^6 litres.\n\n[Attached message]\n\nSubject: Earlier\n\nПривет\n\n\
        [Attachments were not read: plan.pdf (5 bytes).]";
    assert_eq!(sample("tank.eml"), expected);
    let from_an_old_mac =
        String::from_utf8(sample_bytes("tank.eml")).unwrap().replace("\r\n", "\n").replace('\n', "\r");
    assert_eq!(read_as(Format::Email, from_an_old_mac.as_bytes()).unwrap(), expected);
}

#[test]
fn a_body_with_no_charset_is_decoded_as_any_text_is() {
    assert_eq!(
        read_as(Format::Email, b"Subject: A\n\nUn caf\xE9 tr\xE8s serr\xE9").unwrap(),
        "Subject: A\n\nUn café très serré"
    );
}

#[test]
fn what_is_no_message_or_past_a_limit_is_refused() {
    let error = |text: &str| read_as(Format::Email, text.as_bytes()).unwrap_err();
    assert!(matches!(error("Dear Ann: hello\n\nBye"), Error::Corrupt(_)));
    let nested = error(&"Content-Type: message/rfc822\n\n".repeat(501));
    assert_eq!(nested, Error::TooLarge("the e-mail has over 500 messages".into()));
    assert_eq!(error(&"\n--b\n".repeat(20_002)), Error::TooLarge("the e-mail has over 20000 parts".into()));
}
