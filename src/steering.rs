//! What the user asks for particular nests, by pragma or by flag.

use std::{borrow::Cow, str::FromStr};

use motzkin_ir::{Block, Program, Span, StmtKind};
use motzkin_schedule::{Machine, Options};

/// The largest tile size.
const MAX_TILE: u32 = 1 << 20;

/// A wish for the nests in a part of the main file.
#[derive(Clone, Debug)]
pub struct Request {
    /// The statements that it covers.
    pub scope: Span,
    /// Where it is written, unless that is the command line.
    pub origin: Option<Span>,
    /// What is asked.
    pub wish: Result<Wish, BadWish>,
}

/// What can be asked for a nest. It parses from the text after `#pragma motzkin`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wish {
    /// `off`: leave it as it is.
    Off,
    /// `tile(32, 64)`: see [`Options::tile_sizes`].
    Tile(Vec<u32>),
    /// `machine(avx2)`: tune it for one of [`Machine::PRESETS`].
    Machine(Machine),
}

/// Why a request cannot be followed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadWish {
    /// It has none of the three forms.
    #[error("expected `off`, `tile(SIZE, ...)` or `machine(NAME)`, found `{0}`")]
    Unknown(String),
    /// A tile size is no number, or is too large.
    #[error("`{0}` is not a tile size from 0 to {MAX_TILE}")]
    TileSize(String),
    /// No preset has this name.
    #[error("the machine `{0}` is none of {all}", all = Machine::PRESETS.map(|it| it.0).join(", "))]
    Machine(String),
    /// The pragma would do nothing where it stands.
    #[error("the statement after this pragma has no loop")]
    NoLoop,
}

impl FromStr for Wish {
    type Err = BadWish;

    fn from_str(text: &str) -> Result<Self, BadWish> {
        let text = text.trim();
        let call = text.strip_suffix(')').and_then(|text| text.split_once('('));
        match call.map(|(name, operands)| (name.trim(), operands.trim())) {
            None if text == "off" => Ok(Self::Off),
            Some(("tile", sizes)) => parse_tile_sizes(sizes).map(Self::Tile),
            Some(("machine", name)) => parse_machine(name).map(Self::Machine),
            _ => Err(BadWish::Unknown(text.to_owned())),
        }
    }
}

/// The sizes in a list such as `32, 0, 64`.
pub fn parse_tile_sizes(list: &str) -> Result<Vec<u32>, BadWish> {
    let size = |text: &str| {
        let size = text.parse().ok().filter(|&size| size <= MAX_TILE);
        size.ok_or_else(|| BadWish::TileSize(text.to_owned()))
    };
    list.split(',').map(str::trim).map(size).collect()
}

/// The preset of this name.
pub fn parse_machine(name: &str) -> Result<Machine, BadWish> {
    let preset = Machine::PRESETS.into_iter().find(|(own, _)| *own == name);
    preset.map(|(_, machine)| machine).ok_or_else(|| BadWish::Machine(name.to_owned()))
}

/// A request by which a nest stays as it is.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .fault.as_ref().map_or("it is turned off".into(), BadWish::to_string))]
pub struct Veto {
    /// Where the request is written, unless that is the command line.
    pub origin: Option<Span>,
    /// What is wrong with the request, unless it is [`Wish::Off`].
    pub fault: Option<BadWish>,
}

/// The options for the nest at `nest`. Of two requests of one kind the later holds.
pub(crate) fn options_for(
    nest: Span,
    requests: &[Request],
    options: &Options,
) -> Result<Options, Veto> {
    let mut options = options.clone();
    for Request { origin, wish, .. } in requests.iter().filter(|it| covers(it.scope, nest)) {
        match wish {
            Ok(Wish::Tile(sizes)) => options.tile_sizes.clone_from(sizes),
            Ok(Wish::Machine(machine)) => options.machine = *machine,
            Ok(Wish::Off) | Err(_) => {
                return Err(Veto { origin: *origin, fault: wish.clone().err() });
            }
        }
    }
    Ok(options)
}

/// The program in which no region can lie partly inside the scope of a request, or take in a
/// statement that is turned off by way of a call.
pub(crate) fn isolate<'a>(program: &'a Program, requests: &[Request]) -> Cow<'a, Program> {
    let mut program = Cow::Borrowed(program);
    for request in requests {
        for function in &mut program.to_mut().functions {
            cut_out(&mut function.body, request);
        }
    }
    program
}

fn cut_out(block: &mut Block, request: &Request) {
    let mut follows_covered = false;
    for stmt in block {
        let is_covered = covers(request.scope, stmt.span);
        let holds_request = !is_covered && covers(stmt.span, request.scope);
        if let StmtKind::Fragment(fragment) = &mut stmt.kind {
            fragment.joins_previous &= is_covered == follows_covered;
            if is_covered && request.wish == Ok(Wish::Off) {
                fragment.obstacle = Some(("a loop that is turned off".into(), stmt.span));
                follows_covered = true;
                continue;
            } else if holds_request {
                fragment.obstacle =
                    Some(("a loop with a request of its own".into(), request.scope));
            }
        }
        follows_covered = is_covered;
        if holds_request {
            stmt.blocks_mut().into_iter().for_each(|inner| cut_out(inner, request));
        }
    }
}

/// Whether all of `inner` lies in `outer`.
pub(crate) fn covers(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}
