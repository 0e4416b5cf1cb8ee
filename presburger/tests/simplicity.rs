//! Answers are not only right but small: what the simplifying operations must achieve.

use motzkin_presburger::{Aff, Map, Result, Set, UnionMap};

fn set(text: &str) -> Set {
    format!("[n, m] -> {{ {text} }}").parse().unwrap()
}

fn n_constraints(set: &Set) -> usize {
    set.basic_sets().map(|basic| basic.n_constraints()).sum()
}

#[test]
fn convex_unions_coalesce_into_one_disjunct() -> Result<()> {
    let unions = [
        "[x] : 0 <= x < n or 0 <= x < n - 2",
        "[x] : 0 <= x <= 4 or 5 <= x <= 9",
        "[x, y] : 0 <= y < x <= n or 0 <= y = x <= n",
        "[x, y] : x = y = 0 or x = y = 1",
        "[x, y] : 1 <= x <= 5 and 0 <= y <= x or x = y = 0",
        "[x] : x = 0 or x mod 4 = 0 and 4 <= x <= 12",
        "[x, y] : 0 <= x <= 9 and (0 <= 2y <= x or x < 2y <= 20)",
    ];
    for text in unions {
        assert_eq!(set(text).coalesce(None)?.n_disjuncts(), 1, "{text}");
    }
    Ok(())
}

#[test]
fn coalescing_drops_a_lone_disjunct_without_points() -> Result<()> {
    let squeezed = set("[x, y] : x + y >= 3 and 2x - y <= 0 and 3y - x <= 4");
    assert_eq!(squeezed.n_disjuncts(), 1);
    assert_eq!(squeezed.coalesce(None)?.n_disjuncts(), 0);
    Ok(())
}

#[test]
fn a_simple_hull_keeps_the_bounds_that_its_disjuncts_hide() -> Result<()> {
    let cases = [
        // Behind an existential variable.
        ("[x, y] : (exists e : x <= 5e <= y) or (x = 7 and y = 2)", "[x, y] : x <= y + 5"),
        // Behind an equality that is not written: the first disjunct has `y = 0`.
        (
            "[x, y] : (0 <= y and 4y <= x - n <= 3 - y and x + 9y <= m) or (y = m = 9 and x = 0)",
            "[x, y] : x <= m",
        ),
        // Behind a remainder: the first disjunct has `x >= y`.
        (
            "[x, y] : (0 <= n - m <= 7 and 8x - 8y + n - m >= 0) or (x = 5 and y = 3)",
            "[x, y] : x >= y",
        ),
        // In an equality between divisions.
        ("[x, y] : (x mod 2 = 0 and y = 0) or (x mod 2 = 1 and y = 1)", "[x, y] : y = x mod 2"),
    ];
    for (text, bound) in cases {
        let hull = Set::from(set(text).simple_hull(None)?);
        assert!(set(text).is_subset(&hull, None)?, "{text}: {hull}");
        assert!(hull.is_subset(&set(bound), None)?, "{text}: {hull}");
    }
    Ok(())
}

#[test]
fn a_gist_drops_what_its_context_implies() -> Result<()> {
    let cases = [
        ("[x] : 0 <= x < n and x < m", "[x] : x >= 0 and n <= m", 1),
        ("[x] : x mod 2 = 0", "[x] : x mod 4 = 0", 0),
        ("[t, i] : 16t + i >= 0", "[t, i] : t >= 0 and 0 <= i < 16", 0),
        ("[x] : x <= 0 or x >= n", "[x] : x < 0 or x > n", 0),
    ];
    for (text, context, expected) in cases {
        assert_eq!(n_constraints(&set(text).gist(&set(context), None)?), expected, "{text}");
    }
    let remainder: Aff = "{ [x] -> [(x mod 4)] }".parse()?;
    assert_eq!(remainder.gist(&set("[x] : x mod 8 = 5"), None)?.as_constant(), Some(1.into()));
    Ok(())
}

#[test]
fn tile_loops_project_away_without_divisions() -> Result<()> {
    let tiled = set(
        "[t, i] : exists a : 0 <= i <= 15 and i - 32t - 31 <= 16a <= i - 32t and 16a <= i and a >= n",
    );
    assert!(tiled.compute_divs(None)?.basic_sets().all(|basic| basic.n_divs() == 0));
    Ok(())
}

#[test]
fn the_last_tile_is_one_piece() -> Result<()> {
    let tiles = set("[t, half] : t >= 0 and 0 <= half <= 1 and n - 15 <= 32t + 16half < n");
    assert_eq!(tiles.dim_max(0, None)?.domain().n_disjuncts(), 1);
    Ok(())
}

#[test]
fn strides_combine_within_and_across_disjuncts() -> Result<()> {
    for (text, stride) in
        [("[x] : (x - n) mod 4 = 0 and x mod 3 = 1", 12), ("[x] : x mod 6 = 1 or x mod 6 = 4", 3)]
    {
        assert_eq!(set(text).stride(0, None)?.stride, stride.into(), "{text}");
    }
    Ok(())
}

#[test]
fn twin_divisions_merge() -> Result<()> {
    let tile: Map = "{ [i] -> [j] : floor(i/4) = floor(j/4) }".parse()?;
    let twice = tile.apply_range(&tile)?.intersect(&tile)?;
    assert!(twice.basic_maps().all(|basic| basic.n_divs() <= 1), "{twice}");
    Ok(())
}

#[test]
fn large_unions_give_the_same_answer_on_any_number_of_threads() -> Result<()> {
    let members = (0..3).flat_map(|s| {
        (0..20).map(move |k| format!("S{s}[i] -> S{s}[j] : {k} <= i <= 2j <= n + 3*{k}"))
    });
    let steps: UnionMap =
        format!("[n] -> {{ {} }}", members.collect::<Vec<_>>().join("; ")).parse()?;
    let run = || -> Result<(String, u64)> {
        let budget = motzkin_presburger::Budget::default();
        let far = steps
            .apply_range(&steps)?
            .detect_equalities(&budget)?
            .subtract(&steps.coalesce(&budget)?, &budget)?;
        Ok((far.to_string(), budget.spent()))
    };
    let on = |n_threads| {
        rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap().install(run)
    };
    assert_eq!(on(1)?, on(3)?);
    Ok(())
}

#[test]
fn the_complement_of_a_stride_is_one_disjunct() -> Result<()> {
    for residue in 0..4 {
        assert_eq!(set(&format!("[x] : x mod 4 = {residue}")).complement(None)?.n_disjuncts(), 1);
    }
    Ok(())
}

#[test]
fn two_levels_of_tiles_are_one_division() -> Result<()> {
    let edge = set("[x] : exists a, b : a >= 0 and 0 <= b <= 2 and x <= 32a + 16b <= x + 9");
    let explicit = edge.compute_divs(None)?;
    assert_eq!(explicit.basic_sets().map(|basic| basic.n_divs()).collect::<Vec<_>>(), [1]);
    assert!(explicit.is_equal(&set("[x] : x >= -9 and (x + 9) mod 16 <= 9"), None)?);
    Ok(())
}
