//! Writes the HTML page, which is one file that needs no network.
//!
//! range-report gives the figures, and [`source`] finds the functions that they name. The script is built
//! from the folder `page` of this package, and is committed, so that an install needs only Rust.

mod source;

pub use source::Sources;

use anyhow::Result;
use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::GzEncoder;
use range_report::page::Page;
use std::io::{BufWriter, Write};

const HEAD: &str = include_str!("../../page/head.html");
const STYLE: &str = include_str!("../../page/page.css");
const SCRIPT: &str = include_str!("../../page/dist/page.js");

/// The figures are JSON, compressed and then in base64. So no text of the user's can pass for markup.
pub fn write(page: &Page, out: &mut impl Write) -> Result<()> {
    writeln!(out, "{HEAD}<style>\n{STYLE}</style>\n<body>")?;
    writeln!(out, "<noscript>This profile needs JavaScript. It uses no network.</noscript>")?;
    write!(out, r#"<script id="data" type="text/plain">"#)?;
    let compressed = GzEncoder::new(EncoderWriter::new(out, &STANDARD), Compression::default());
    let mut json = BufWriter::new(compressed);
    serde_json::to_writer(&mut json, page)?;
    let out = json.into_inner().map_err(|error| error.into_error())?.finish()?.finish()?;
    Ok(write!(out, "</script>\n<script type=\"module\">\n{SCRIPT}</script>\n</body>\n</html>\n")?)
}
