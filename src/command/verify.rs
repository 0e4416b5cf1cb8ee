//! `motzkin verify`.

use motzkin::{
    Source,
    ir::{Span, interpret::Problem},
    verify::{Doubt, Report, Tally, Trials, Variant, verify_as_requested},
};

use crate::{Failure, arguments::Verify, diagnostic, files, reader::Task, requests};

impl Task for Verify {
    type Output = ();

    fn run(&self, source: &impl Source) -> Result<(), Failure> {
        diagnostic::note_unread(source);
        let options = self.tuning.options();
        requests::confirm(source, &options)?;
        let trials = Trials { n_calls: self.calls, max_steps: self.steps, seed: self.seed };
        let reports = verify_as_requested(source.program(), &source.requests(), &options, &trials);
        let path = self.input.file.display();
        let mut text: String = reports.iter().map(|report| describe(source, report)).collect();
        if reports.is_empty() {
            text = format!("{path}: no nest is changed, so there is nothing to verify\n");
        }
        files::print(text.as_bytes())?;
        if reports.iter().any(|report| matches!(report.verdict, Err(Doubt::Mismatch(_)))) {
            return Err(format!("{path}: the new code differs from the source").into());
        }
        Ok(())
    }
}

/// The lines for one report.
fn describe(source: &impl Source, report: &Report) -> String {
    let Report { function, variant, nests, is_alone, verdict } = report;
    let function = &source.program().functions[*function];
    let alone = if *is_alone { ", by itself" } else { "" };
    let line = |span, finding: String| {
        format!("{}: in `{}`, {variant}{alone}: {finding}\n", source.locate(span), function.name)
    };
    match verdict {
        Err(Doubt::Mismatch(mismatch)) => {
            line(if *is_alone { nests[0] } else { function.span }, format!("WRONG: {mismatch}"))
        }
        // Small sizes are below the thresholds, so this variant has little to say unless wrong.
        _ if *variant == Variant::AsWritten => String::new(),
        Ok(Tally { n_calls, n_overlapping, n_new }) => {
            let agreement = |(&nest, &n_new): (&Span, &u32)| {
                let verdict = if n_new == 0 { "not reached" } else { "the same" };
                let runs = format!("the new loops ran in {n_new} of {n_calls} calls");
                line(nest, format!("{verdict}: {runs}; {n_overlapping} had overlapping arrays"))
            };
            nests.iter().zip(n_new).map(agreement).collect()
        }
        Err(Doubt::CannotRun(fault)) => {
            let place = if fault.span == Span::default() { function.span } else { fault.span };
            let advice = match fault.problem {
                Problem::TooManySteps => "; set smaller sizes with -D, or raise --steps",
                _ => "",
            };
            line(place, format!("not verified: {fault}{advice}"))
        }
    }
}
