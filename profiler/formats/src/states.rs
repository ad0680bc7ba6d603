//! What both formats call each state of a process.

use range_report::event::{NoGpuTime, State};

/// `None` for [`State::CutShort`], which a file shows by having no finish.
pub fn name_of(state: State) -> Option<String> {
    let name = match state {
        State::Alive => "alive".into(),
        State::SwitchedOff => "off".into(),
        State::SwitchedOn => "on".into(),
        State::Lost(count) => format!("lost {count}"),
        State::OutOfOrder(count) => format!("out_of_order {count}"),
        State::GpuDropped(count) => format!("gpu_dropped {count}"),
        State::NoGpuTime(NoGpuTime::Error(code)) => format!("no_gpu_time {code}"),
        State::NoGpuTime(reason) => {
            format!("no_gpu_time {}", REASONS.iter().find(|(own, _)| *own == reason)?.1)
        }
        State::CpuSampled(period) => format!("cpu_sampled {period}"),
        State::CpuStoodDown => "cpu_stood_down".into(),
        State::Descheduled(nanos) => format!("descheduled {nanos}"),
        State::AllocationsCounted => "allocations_counted".into(),
        State::Finished => "finish".into(),
        State::CutShort => return None,
    };
    Some(format!("range_trace_{name}"))
}

const REASONS: [(NoGpuTime, &str); 6] = [
    (NoGpuTime::NotFound, "not_found"),
    (NoGpuTime::Nsight, "nsight"),
    (NoGpuTime::PyTorch, "pytorch"),
    (NoGpuTime::OtherClient, "other_client"),
    (NoGpuTime::Forked, "forked"),
    (NoGpuTime::Late, "late"),
];

/// The reverse of [`name_of`].
pub fn named(name: &str) -> Option<State> {
    let number = name.rsplit(' ').next().and_then(|last| last.parse().ok()).unwrap_or(0);
    let plain = [
        State::Alive,
        State::SwitchedOff,
        State::SwitchedOn,
        State::Finished,
        State::CpuStoodDown,
        State::AllocationsCounted,
    ];
    let counts = [State::Lost, State::OutOfOrder, State::GpuDropped, State::Descheduled]
        .map(|state| state(number));
    // No kernel's tick is as long as a second, so a greater period is damage.
    let sampled = (1..1_000_000_000).contains(&number).then_some(State::CpuSampled(number));
    let reasons = REASONS.into_iter().map(|(reason, _)| reason);
    let reasons = reasons.chain([NoGpuTime::Error(number as u32)]).map(State::NoGpuTime);
    let mut all = plain.into_iter().chain(counts).chain(sampled).chain(reasons);
    all.find(|&state| name_of(state).is_some_and(|own| own == name))
}
