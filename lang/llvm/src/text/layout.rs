//! The sizes of types, and the places of their parts.

use std::rc::Rc;

use motzkin_ir::Scalar;

use super::{Decoder, Kind, Lexer, cursor::Cursor, lexer::number};

/// The most types around a type.
const MAX_DEPTH: usize = 32;

/// No type with a known layout is larger.
const MAX_BYTES: i64 = 1 << 48;

pub(super) struct Layout {
    pub bytes: i64,
    align: i64,
    pub parts: Parts,
}

pub(super) enum Parts {
    None,
    Elements(Rc<Layout>),
    /// Each with its offset.
    Fields(Vec<(i64, Rc<Layout>)>),
}

/// The loop program's type for a word. Integers count as unsigned until an operation says otherwise.
pub(super) fn scalar(word: &[u8]) -> Option<Scalar> {
    Some(match word {
        b"i1" => Scalar::Bool,
        b"i8" => Scalar::U8,
        b"i16" => Scalar::U16,
        b"i32" => Scalar::U32,
        b"i64" => Scalar::U64,
        b"float" => Scalar::F32,
        b"double" => Scalar::F64,
        b"ptr" => Scalar::Pointer,
        _ => return None,
    })
}

impl Decoder<'_> {
    /// Reads a type. `None` if its layout is not known.
    pub(super) fn layout(&self, cursor: &mut Cursor, depth: usize) -> Option<Rc<Layout>> {
        let token = cursor.take().filter(|_| depth < MAX_DEPTH)?;
        let layout = match token.kind {
            Kind::Local => return self.named_layout(token.name(self.text), depth),
            Kind::Punctuation(b'[') => {
                let length: u32 = number(cursor.word()?)?;
                cursor.word()?;
                let element = self.layout(cursor, depth + 1)?;
                cursor.expect(b']')?;
                let bytes = element.bytes.checked_mul(length.into())?;
                Layout { bytes, align: element.align, parts: Parts::Elements(element) }
            }
            Kind::Punctuation(b'{') if self.module.layout_has(self.text, "i64:64") => {
                self.fields(cursor, 16, depth)?
            }
            Kind::Punctuation(b'<') => {
                cursor.expect(b'{')?;
                let packed = self.fields(cursor, 1, depth)?;
                cursor.expect(b'>').map(|()| packed)?
            }
            _ => {
                let bytes = match token.word(self.text) {
                    _ if cursor.skip(b"addrspace") => return None,
                    b"half" | b"bfloat" => 2,
                    b"x86_fp80" if self.module.layout_has(self.text, "f80:128") => 16,
                    b"i128" if self.module.layout_has(self.text, "i128:128") => 16,
                    word => scalar(word)?.bytes().into(),
                };
                Layout { bytes, align: bytes, parts: Parts::None }
            }
        };
        (layout.bytes <= MAX_BYTES).then(|| Rc::new(layout))
    }

    fn named_layout(&self, name: &[u8], depth: usize) -> Option<Rc<Layout>> {
        let definition = *self.module.types.get(name)?;
        if let Some(known) = self.layouts.borrow().get(&definition.start) {
            return known.clone();
        }
        let tokens = Lexer::tokens(self.text, definition);
        let layout = self.layout(&mut Cursor::new(self.text, &tokens), depth + 1);
        self.layouts.borrow_mut().insert(definition.start, layout.clone());
        layout
    }

    /// Reads a structure's fields and its closing brace.
    fn fields(&self, cursor: &mut Cursor, max_align: i64, depth: usize) -> Option<Layout> {
        let round_up = |bytes: i64, align: i64| (bytes + align - 1) / align * align;
        let (mut fields, mut bytes, mut align) = (Vec::new(), 0, 1);
        while cursor.expect(b'}').is_none() {
            let field = self.layout(cursor, depth + 1).filter(|_| bytes <= MAX_BYTES)?;
            cursor.expect(b',');
            let offset = round_up(bytes, field.align.min(max_align));
            (bytes, align) = (offset + field.bytes, align.max(field.align.min(max_align)));
            fields.push((offset, field));
        }
        Some(Layout { bytes: round_up(bytes, align), align, parts: Parts::Fields(fields) })
    }
}
