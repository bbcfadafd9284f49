//! Which text survives in a `varchar`. The server turns the rest into `?` or a lookalike.

use encoding_rs::Encoding;

use crate::mapping::ValueError;

/// Without an encoding, only ASCII is safe.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct CodePage(Option<&'static Encoding>);

impl CodePage {
    pub const QUERY: &str = "SELECT CAST(COLLATIONPROPERTY(\
        CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)), 'CodePage') AS int)";

    /// UTF-8 is not among them: tiberius does not ask for it, so could not read it back.
    pub fn numbered(number: i32) -> Self {
        Self(match number {
            932 => Some(encoding_rs::SHIFT_JIS),
            936 => Some(encoding_rs::GBK),
            949 => Some(encoding_rs::EUC_KR),
            950 => Some(encoding_rs::BIG5),
            _ => Encoding::for_label(format!("windows-{number}").as_bytes()),
        })
    }

    /// How many bytes the text takes.
    pub fn length(self, text: &str) -> Result<usize, ValueError> {
        if text.is_ascii() {
            return Ok(text.len());
        }
        let kept = self.0.and_then(|encoding| {
            let bytes = encoding.encode(text).0;
            (encoding.decode_without_bom_handling(&bytes).0 == text).then_some(bytes.len())
        });
        kept.ok_or(ValueError::Other(
            "has a character that a `varchar` would garble in this database; use `nvarchar`",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_must_come_back_from_the_code_page_unchanged() {
        let length = |number, text| CodePage::numbered(number).length(text).ok();
        assert_eq!(length(1252, "José €"), Some(6));
        assert_eq!(length(1252, "Łódź"), None);
        assert_eq!(length(1250, "Łódź"), Some(4));
        assert_eq!(length(932, "a日本"), Some(5));
        // It has an encoding, which comes back as a backslash.
        assert_eq!(length(932, "¥"), None);
        assert_eq!(length(65001, "é"), None);
        assert_eq!(length(437, "plain"), Some(5));
    }
}
