//! Writing a command straight into a connection's output. A `Cmd` costs two allocations and a copy, and a free
//! lock takes three commands.

/// Call [`Packer::finish`] after the last argument.
pub(super) struct Packer<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    count: usize,
}

impl<'a> Packer<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        let start = out.len();
        out.extend_from_slice(b"*0\r\n");
        Self { out, start, count: 0 }
    }

    pub fn bytes(&mut self, argument: &[u8]) -> &mut Self {
        self.header(argument.len());
        self.out.extend_from_slice(argument);
        self.out.extend_from_slice(b"\r\n");
        self
    }

    pub fn side_key(&mut self, name: &[u8], (text, [a, b, c, d]): (&[u8], [u8; 4])) -> &mut Self {
        self.header(name.len() + text.len() + 4);
        self.out.extend_from_slice(name);
        self.out.extend_from_slice(text);
        self.out.extend_from_slice(&[a, b, c, d, b'\r', b'\n']);
        self
    }

    #[inline]
    fn header(&mut self, length: usize) {
        match length {
            short @ ..10 => self.out.extend_from_slice(&[b'$', digit(short), b'\r', b'\n']),
            short @ ..100 => {
                self.out.extend_from_slice(&[b'$', digit(short / 10), digit(short), b'\r', b'\n'])
            }
            long => self.long_header(long),
        }
        self.count += 1;
    }

    #[cold]
    fn long_header(&mut self, length: usize) {
        self.out.extend_from_slice(format!("${length}\r\n").as_bytes());
    }

    pub fn text(&mut self, argument: &str) -> &mut Self {
        self.bytes(argument.as_bytes())
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    /// The scripts take an empty argument for none.
    pub fn number_or_empty(&mut self, number: Option<u64>) -> &mut Self {
        if let Some(number) = number { self.number(number) } else { self.text("") }
    }

    /// No command of ours has a hundred arguments.
    pub fn finish(&mut self) {
        self.out[self.start + 1] = digit(self.count);
        if self.count >= 10 {
            self.out.insert(self.start + 1, digit(self.count / 10));
        }
    }
}

/// The last one of the number.
fn digit(number: usize) -> u8 {
    b'0' + (number % 10) as u8
}

#[test]
fn it_writes_what_the_redis_crate_writes() {
    for count in 1..25 {
        let (mut packed, mut expected) = (b"earlier".to_vec(), redis::Cmd::new());
        let mut packer = Packer::new(&mut packed);
        for length in (0..count).map(|index| index * count % 131) {
            packer.bytes(&vec![b'x'; length]).number(length as u64);
            expected.arg(vec![b'x'; length]).arg(length);
        }
        packer.finish();
        assert_eq!(packed, [b"earlier", &expected.get_packed_command()[..]].concat());
    }
}
