//! `motzkin verify`.

use std::fmt::Write;

use motzkin::{
    Source,
    ir::{Span, interpret::Problem},
    verify::{Doubt, Report, Trials, Variant, verify_as_requested},
};

use crate::{Failure, arguments::Verify, diagnostic, files, reader::Task};

impl Task for Verify {
    type Output = ();

    fn run(&self, source: &impl Source) -> Result<(), Failure> {
        diagnostic::note_unread(source);
        let trials = Trials { n_calls: self.calls, max_steps: self.steps, seed: self.seed };
        let reports = verify_as_requested(
            source.program(),
            &source.requests(),
            &self.tuning.options(),
            &trials,
        );
        let (mut text, mut is_wrong) = (String::new(), false);
        for Report { function, variant, nests, is_alone, verdict } in &reports {
            let function = &source.program().functions[*function];
            let alone = if *is_alone { ", by itself" } else { "" };
            let heading =
                |span| format!("{}: in `{}`, {variant}{alone}", source.locate(span), function.name);
            match verdict {
                // Small sizes are below the thresholds, so this variant has little to say unless wrong.
                Ok(_) | Err(Doubt::CannotRun(_)) if *variant == Variant::AsWritten => {}
                Ok(tally) => {
                    for (&nest, &n_new) in nests.iter().zip(&tally.n_new) {
                        let (n_calls, n_overlapping) = (tally.n_calls, tally.n_overlapping);
                        let verdict = if n_new == 0 { "not reached" } else { "the same" };
                        writeln!(
                            text,
                            "{}: {verdict}: the new loops ran in {n_new} of {n_calls} calls; {n_overlapping} had overlapping arrays",
                            heading(nest)
                        )?;
                    }
                }
                Err(Doubt::Mismatch(mismatch)) => {
                    is_wrong = true;
                    writeln!(
                        text,
                        "{}: WRONG: {mismatch}",
                        heading(if *is_alone { nests[0] } else { function.span })
                    )?;
                }
                Err(Doubt::CannotRun(fault)) => {
                    let place =
                        if fault.span == Span::default() { function.span } else { fault.span };
                    let advice = match fault.problem {
                        Problem::TooManySteps => "; set smaller sizes with -D, or raise --steps",
                        _ => "",
                    };
                    writeln!(text, "{}: not verified: {fault}{advice}", heading(place))?;
                }
            }
        }
        let path = self.input.file.display();
        if reports.is_empty() {
            writeln!(text, "{path}: no nest is changed, so there is nothing to verify")?;
        }
        files::print(text.as_bytes())?;
        if is_wrong {
            Err(format!("{path}: the new code differs from the source").into())
        } else {
            Ok(())
        }
    }
}
