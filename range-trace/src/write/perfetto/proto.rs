//! The messages of Perfetto's schema that this crate uses, with only the fields that it uses.

use prost::Message;

/// A file is a list of packets, each of which is this field of the message `Trace`.
const PACKET: u32 = 1;

/// The first byte of a packet: that number, and the type of field that has a length.
pub const PACKET_KEY: u8 = (PACKET << 3 | 2) as u8;

/// Flags of a packet: its sequence begins here, or it refers to what came earlier in that.
pub const BEGINS_SEQUENCE: u32 = 1;
pub const NEEDS_SEQUENCE: u32 = 2;

/// The ids of clocks: the wall clock, and one of each sequence's own that counts from packet to packet.
pub const REALTIME: u32 = 1;
pub const INCREMENTAL: u32 = 64;

/// The types of an event.
pub const BEGIN: u32 = 1;
pub const END: u32 = 2;
pub const INSTANT: u32 = 3;
pub const COUNTER: u32 = 4;

#[derive(Clone, PartialEq, Message)]
pub struct Packet {
    #[prost(message, optional, boxed, tag = "6")]
    pub clock_snapshot: Option<Box<ClockSnapshot>>,
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<TrackEvent>,
    #[prost(message, optional, boxed, tag = "12")]
    pub interned: Option<Box<InternedData>>,
    #[prost(uint32, tag = "13")]
    pub flags: u32,
    #[prost(uint32, tag = "58")]
    pub clock: u32,
    #[prost(message, optional, boxed, tag = "59")]
    pub defaults: Option<Box<PacketDefaults>>,
    #[prost(message, optional, boxed, tag = "60")]
    pub track: Option<Box<TrackDescriptor>>,
    /// A field of our own, which Perfetto passes over.
    #[prost(message, optional, boxed, tag = "2000")]
    pub note: Option<Box<TrackEvent>>,
}

#[derive(Clone, PartialEq, Message)]
pub struct TrackEvent {
    /// The schema allows several.
    #[prost(uint64, tag = "3")]
    pub category_iid: u64,
    #[prost(message, repeated, tag = "4")]
    pub annotations: Vec<Annotation>,
    #[prost(message, optional, boxed, tag = "6")]
    pub flow: Option<Box<LegacyEvent>>,
    #[prost(uint32, tag = "9")]
    pub kind: u32,
    #[prost(uint64, tag = "10")]
    pub name_iid: u64,
    #[prost(uint64, tag = "11")]
    pub track: u64,
    #[prost(string, optional, tag = "23")]
    pub name: Option<String>,
    #[prost(int64, optional, tag = "30")]
    pub counter_value: Option<i64>,
    #[prost(double, optional, tag = "44")]
    pub double_counter_value: Option<f64>,
    /// The schema allows several of each.
    #[prost(fixed64, tag = "47")]
    pub begins_flow: u64,
    #[prost(fixed64, tag = "48")]
    pub ends_flow: u64,
}

/// An event of Chrome's JSON. Only such a flow can begin in the middle of a slice.
#[derive(Clone, PartialEq, Message)]
pub struct LegacyEvent {
    #[prost(uint32, tag = "2")]
    pub phase: u32,
    #[prost(uint64, required, tag = "6")]
    pub id: u64,
    #[prost(bool, tag = "12")]
    pub binds_to_enclosing: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Annotation {
    #[prost(uint64, tag = "1")]
    pub name_iid: u64,
    #[prost(oneof = "Scalar", tags = "2, 3, 4, 5, 6, 17")]
    pub value: Option<Scalar>,
    #[prost(message, repeated, tag = "12")]
    pub array: Vec<Annotation>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
pub enum Scalar {
    #[prost(bool, tag = "2")]
    Bool(bool),
    #[prost(uint64, tag = "3")]
    Unsigned(u64),
    #[prost(int64, tag = "4")]
    Signed(i64),
    #[prost(double, tag = "5")]
    Float(f64),
    #[prost(string, tag = "6")]
    Text(String),
    #[prost(uint64, tag = "17")]
    TextIid(u64),
}

#[derive(Clone, PartialEq, Message)]
pub struct InternedData {
    #[prost(message, repeated, tag = "1")]
    pub categories: Vec<Interned>,
    #[prost(message, repeated, tag = "2")]
    pub names: Vec<Interned>,
    #[prost(message, repeated, tag = "3")]
    pub annotation_names: Vec<Interned>,
    #[prost(message, repeated, tag = "29")]
    pub annotation_texts: Vec<Interned>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Interned {
    #[prost(uint64, tag = "1")]
    pub iid: u64,
    #[prost(string, required, tag = "2")]
    pub text: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
    #[prost(message, optional, tag = "3")]
    pub process: Option<ProcessDescriptor>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<ThreadDescriptor>,
    #[prost(uint64, tag = "5")]
    pub parent: u64,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<()>,
    #[prost(string, optional, tag = "14")]
    pub description: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ProcessDescriptor {
    #[prost(uint32, required, tag = "1")]
    pub pid: u32,
    #[prost(string, tag = "6")]
    pub name: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct ThreadDescriptor {
    #[prost(uint32, required, tag = "1")]
    pub pid: u32,
    #[prost(uint64, required, tag = "2")]
    pub tid: u64,
    #[prost(string, optional, tag = "5")]
    pub name: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PacketDefaults {
    #[prost(message, optional, tag = "11")]
    pub event: Option<EventDefaults>,
    #[prost(uint32, tag = "58")]
    pub clock: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct EventDefaults {
    #[prost(uint64, tag = "11")]
    pub track: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct ClockSnapshot {
    #[prost(message, repeated, tag = "1")]
    pub clocks: Vec<Clock>,
    #[prost(uint32, tag = "2")]
    pub primary: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Clock {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(uint64, required, tag = "2")]
    pub timestamp: u64,
    #[prost(bool, tag = "3")]
    pub is_incremental: bool,
}

impl Packet {
    #[inline]
    pub fn write(&self, bytes: &mut Vec<u8>) {
        prost::encoding::message::encode(PACKET, self, bytes);
    }

    /// Writes a packet whose other fields are encoded already. Fields may come in any order.
    #[inline]
    pub fn write_with_timestamp(rest: &[u8], timestamp: u64, bytes: &mut Vec<u8>) {
        const TIMESTAMP_KEY: u8 = 8 << 3;
        // It is short enough for its length to be one byte.
        let length = 1 + prost::encoding::encoded_len_varint(timestamp) + rest.len();
        bytes.extend([PACKET_KEY, length as u8, TIMESTAMP_KEY]);
        prost::encoding::encode_varint(timestamp, bytes);
        bytes.extend(rest);
    }
}
