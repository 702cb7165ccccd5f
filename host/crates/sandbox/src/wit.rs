//! The shared types of `wit/`, and their conversion to the model's. A released WIT never changes; the model may.

use toolcrib_model::{Content, Media, ToolOutput};

wasmtime::component::bindgen!({ path: "../../../wit", interfaces: "import toolcrib:tool/types@1.0.0;" });

pub use self::toolcrib::tool::types;

/// Both sides have the same shape today, so one body serves for each direction.
macro_rules! convert {
    ($from:ty => $to:ty, $($from_content:ident)::+ => $($to_content:ident)::+, $($media:ident)::+) => {
        impl From<$from> for $to {
            fn from(output: $from) -> Self {
                use {$($from_content)::+ as Old, $($to_content)::+ as New, $($media)::+ as NewMedia};
                let content = output.content.into_iter().map(|block| match block {
                    Old::Text(text) => New::Text(text),
                    Old::Image(media) => New::Image(NewMedia { mime_type: media.mime_type, data: media.data }),
                    Old::Audio(media) => New::Audio(NewMedia { mime_type: media.mime_type, data: media.data }),
                    Old::Other(json) => New::Other(json),
                });
                Self { content: content.collect(), structured: output.structured }
            }
        }
    };
}

convert!(types::Output => ToolOutput, types::Content => Content, Media);
convert!(ToolOutput => types::Output, Content => types::Content, types::Media);
