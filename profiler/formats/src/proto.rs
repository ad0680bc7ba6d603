//! The messages of Perfetto's schema that this crate uses, with only the fields that it uses.

use crate::message::messages;

/// A file is a list of packets, each of which is this field of the message `Trace`.
const PACKET: u32 = 1;

/// The first byte of a packet, which holds that field number and the wire type of a message.
pub const PACKET_KEY: u8 = (PACKET << 3 | 2) as u8;

/// The flag of the first packet of a sequence, and that of a packet which depends on earlier ones.
pub const BEGINS_SEQUENCE: u32 = 1;
pub const NEEDS_SEQUENCE: u32 = 2;

/// The id of the wall clock, and that of each sequence's own clock, whose timestamps count from the
/// packet before.
pub const REALTIME: u32 = 1;
pub const INCREMENTAL: u32 = 64;

/// The types of an event.
pub const BEGIN: u32 = 1;
pub const END: u32 = 2;
pub const INSTANT: u32 = 3;
pub const COUNTER: u32 = 4;

messages! {
    message Packet {
        optional message clock_snapshot = 6: Option<Box<ClockSnapshot>>;
        optional uint64 timestamp = 8: Option<u64>;
        implicit uint32 sequence = 10: u32;
        optional message event = 11: Option<TrackEvent>;
        optional message interned = 12: Option<Box<InternedData>>;
        implicit uint32 flags = 13: u32;
        implicit uint32 clock = 58: u32;
        optional message defaults = 59: Option<Box<PacketDefaults>>;
        optional message track = 60: Option<Box<TrackDescriptor>>;
        optional message sample = 66: Option<Box<PerfSample>>;
        /// A field of our own, which Perfetto skips.
        optional message note = 2000: Option<Box<TrackEvent>>;
    }

    /// The schema allows several categories and flows, where this has one of each.
    message TrackEvent {
        implicit uint64 category_iid = 3: u64;
        repeated message annotations = 4: Vec<Annotation>;
        optional message flow = 6: Option<Box<LegacyEvent>>;
        implicit uint32 kind = 9: u32;
        implicit uint64 name_iid = 10: u64;
        implicit uint64 track = 11: u64;
        optional string name = 23: Option<String>;
        optional int64 counter_value = 30: Option<i64>;
        optional double double_counter_value = 44: Option<f64>;
        implicit fixed64 begins_flow = 47: u64;
        implicit fixed64 ends_flow = 48: u64;
    }

    /// An event of Chrome's JSON. Only a flow of this kind can begin in the middle of a slice.
    message LegacyEvent {
        implicit uint32 phase = 2: u32;
        required uint64 id = 6: u64;
        implicit bool binds_to_enclosing = 12: bool;
    }

    /// An arg. It has a name, unless it is in an array, and one of the other fields.
    message Annotation {
        implicit uint64 name_iid = 1: u64;
        optional bool boolean = 2: Option<bool>;
        optional uint64 unsigned = 3: Option<u64>;
        optional int64 signed = 4: Option<i64>;
        optional double float = 5: Option<f64>;
        optional string text = 6: Option<String>;
        repeated message array = 12: Vec<Annotation>;
        optional uint64 text_iid = 17: Option<u64>;
    }

    /// Text that the later packets of a sequence refer to by number, which is called an `iid`.
    message InternedData {
        repeated message categories = 1: Vec<Interned>;
        repeated message names = 2: Vec<Interned>;
        repeated message annotation_names = 3: Vec<Interned>;
        repeated message function_names = 5: Vec<Interned>;
        repeated message frames = 6: Vec<Frame>;
        repeated message callstacks = 7: Vec<Callstack>;
        repeated message mappings = 19: Vec<Mapping>;
        repeated message annotation_texts = 29: Vec<Interned>;
    }

    message PerfSample {
        required uint32 pid = 2: u32;
        required uint64 tid = 3: u64;
        required uint64 callstack_iid = 4: u64;
    }

    /// Its frames are the outermost first.
    message Callstack {
        required uint64 iid = 1: u64;
        repeated uint64 frame_iids = 2: Vec<u64>;
    }

    message Frame {
        required uint64 iid = 1: u64;
        required uint64 function_name_iid = 2: u64;
        required uint64 mapping_iid = 3: u64;
    }

    message Mapping {
        required uint64 iid = 1: u64;
    }

    message Interned {
        implicit uint64 iid = 1: u64;
        required string text = 2: String;
    }

    message TrackDescriptor {
        implicit uint64 uuid = 1: u64;
        optional string name = 2: Option<String>;
        optional message process = 3: Option<ProcessDescriptor>;
        optional message thread = 4: Option<ThreadDescriptor>;
        implicit uint64 parent = 5: u64;
        optional message counter = 8: Option<()>;
        optional string description = 14: Option<String>;
    }

    message ProcessDescriptor {
        required uint32 pid = 1: u32;
        implicit string name = 6: String;
    }

    message ThreadDescriptor {
        required uint32 pid = 1: u32;
        required uint64 tid = 2: u64;
        optional string name = 5: Option<String>;
    }

    message PacketDefaults {
        optional message event = 11: Option<EventDefaults>;
        implicit uint32 clock = 58: u32;
    }

    message EventDefaults {
        implicit uint64 track = 11: u64;
    }

    message ClockSnapshot {
        repeated message clocks = 1: Vec<Clock>;
        implicit uint32 primary = 2: u32;
    }

    message Clock {
        implicit uint32 id = 1: u32;
        required uint64 timestamp = 2: u64;
        implicit bool is_incremental = 3: bool;
    }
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
        // The packet is short enough for its length to be one byte.
        let length = 1 + prost::encoding::encoded_len_varint(timestamp) + rest.len();
        bytes.extend([PACKET_KEY, length as u8, TIMESTAMP_KEY]);
        prost::encoding::encode_varint(timestamp, bytes);
        bytes.extend(rest);
    }
}
