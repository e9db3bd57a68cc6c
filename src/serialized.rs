//! Finding the classes in the output of `serialize()`, before PHP makes an object of any.

/// PHP's own limit for reading is four times this.
const DEEPEST: usize = 1024;
const MALFORMED: &str = "it is damaged";

/// A quick test, which is false for most texts without an object.
pub fn may_have_class(text: &[u8]) -> bool {
    memchr::memchr3_iter(b'O', b'C', b'E', text).any(|at| text.get(at + 1) == Some(&b':'))
}

/// Each class and enum once. The error says why the text must not be read.
pub fn classes_in(mut text: &[u8]) -> Result<Vec<&[u8]>, &'static str> {
    let (mut classes, mut depth) = (Vec::new(), 0usize);
    while let [kind, rest @ ..] = text {
        let (class, rest) = match (*kind, rest) {
            (b'}', _) => {
                depth = depth.checked_sub(1).ok_or(MALFORMED)?;
                Some((None, rest))
            }
            (b'C', _) => return Err("it has an object that implements Serializable without __serialize()"),
            _ => token(*kind, rest),
        }
        .ok_or(MALFORMED)?;
        depth += usize::from(matches!(kind, b'a' | b'O'));
        if depth > DEEPEST {
            return Err("it is nested more than 1024 levels deep");
        }
        classes.extend(class.filter(|class| !classes.contains(class)));
        text = rest;
    }
    if depth == 0 { Ok(classes) } else { Err(MALFORMED) }
}

/// The class that one value names, and what follows the value or its opening brace.
fn token(kind: u8, text: &[u8]) -> Option<(Option<&[u8]>, &[u8])> {
    if kind == b'N' {
        return Some((None, text.strip_prefix(b";")?));
    }
    let text = text.strip_prefix(b":")?;
    Some(match kind {
        b'b' | b'i' | b'd' | b'r' | b'R' => (None, split(text, b';')?.1),
        b's' => (None, quoted(text)?.1.strip_prefix(b";")?),
        b'a' => (None, number(text)?.1.strip_prefix(b"{")?),
        b'E' => {
            let (case, rest) = quoted(text)?;
            (Some(split(case, b':')?.0), rest.strip_prefix(b";")?)
        }
        b'O' => {
            let (class, rest) = quoted(text)?;
            (Some(class), number(rest.strip_prefix(b":")?)?.1.strip_prefix(b"{")?)
        }
        _ => return None,
    })
}

fn split(text: &[u8], at: u8) -> Option<(&[u8], &[u8])> {
    let position = text.iter().position(|byte| *byte == at)?;
    Some((&text[..position], &text[position + 1..]))
}

/// Digits and a colon.
fn number(text: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, rest) = split(text, b':')?;
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}

/// A length, and that many bytes in quotation marks.
fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = number(text)?;
    let (inside, rest) = rest.strip_prefix(b"\"")?.split_at_checked(length)?;
    Some((inside, rest.strip_prefix(b"\"")?))
}
