//! What isl's notation means, how values print, and where faults are reported.

use expect_test::expect;
use motzkin_presburger::{Error, Map, PwAff, Result, Set, UnionMap};

#[test]
fn every_spelling_means_its_plain_form() -> Result<()> {
    let spellings = [
        ("[x] : 0 <= x < 2^3 && (x == 1 || x > 5)", "[x] : x = 1 or 6 <= x <= 7"),
        ("[x, y] : 0 <= x, y <= 3", "[x, y] : x >= 0 and y >= 0 and x <= 3 and y <= 3"),
        ("[x] : x != 2 and not (x < 0 or x > 3)", "[x] : 0 <= x <= 1 or x = 3"),
        ("[x] : x > 0 implies x > 4", "[x] : x <= 0 or x >= 5"),
        ("[x] : not exists y : x = 2y", "[x] : x mod 2 = 1"),
        ("[x] : exists (q = [x/3] : x = 3q + 1)", "[x] : x % 3 = 1"),
        (
            "[x, y] : x <= min(y, 4) and x >= max(0, -y)",
            "[x, y] : x <= y and 0 <= x <= 4 and x + y >= 0",
        ),
        ("[x, min(x, 2)]", "[x, y] : y = x <= 2 or y = 2 < x"),
        ("[x, x < 0 ? -x : x]", "[x, y] : y >= 0 and (y = x or y = -x)"),
        (
            "[x, ceil(x/2), floord(x, 3), (-x) // 2]",
            "[x, a, b, c] : x <= 2a <= x + 1 and x - 2 <= 3b <= x and c = -a",
        ),
        ("[0:3, x = 1:]", "[a, b] : 0 <= a <= 3 and b >= 1"),
        ("[a, b, c, d] : a, b <<= c, d", "[a, b, c, d] : a < c or a = c and b <= d"),
        ("[x] : x/2 + 1/3 > 2(x - 1)", "[x] : x <= 1"),
    ];
    for (spelling, plain) in spellings {
        let (left, right): (Set, Set) =
            (format!("{{ {spelling} }}").parse()?, format!("{{ {plain} }}").parse()?);
        assert!(left.is_equal(&right, None)?, "{spelling} was read as {left}");
    }
    Ok(())
}

#[test]
fn layout_and_comments_change_nothing() -> Result<()> {
    let dressed = "\u{feff}[n]\t-> {\r\n  # caf\u{e9}\r\n  S[i] : 0 <= i < n;\r\n}\r\n";
    assert_eq!(dressed.parse::<Set>()?, "[n] -> { S[i] : 0 <= i < n }".parse()?);
    Ok(())
}

#[test]
fn printed_names_do_not_capture_parameters() -> Result<()> {
    let map: Map = "[i0, o0'] -> { [a] -> [b] : i0 <= a <= b <= o0' }".parse()?;
    assert!(map.flatten_domain().flatten_range().to_string().parse::<Map>()?.is_equal(&map, None)?);
    Ok(())
}

#[test]
fn deeply_nested_divisions_print_in_linear_space() -> Result<()> {
    let mut text = String::from("{ [x] : exists (q0 = floor(x/3), q1 = floor((x + q0)/3)");
    for k in 2..40 {
        text += &format!(", q{k} = floor((q{} + q{})/3)", k - 1, k - 2);
    }
    let set: Set = format!("{text} : q39 > 0) }}").parse()?;
    assert!(set.to_string().len() < 1_000_000);
    Ok(())
}

#[test]
fn faults_are_reported_with_their_place() {
    let texts = [
        "{ [x] : x >= }",
        "{ [x] : y >= 0 }",
        "{ [x, y] :\n  x * y = 1 }",
        "{ [x] : x / 0 = 1 }",
        "{ [x] : x + 1 }",
        "{ [x] -> [y] }",
        "[n, n] -> { [x] }",
        "{ [x] : x \u{2265} 0 }",
        "{ [x] } }",
        "{ [x] : x = 2^99999 }",
    ];
    let report: String =
        texts.iter().map(|text| format!("{}\n", text.parse::<Set>().unwrap_err())).collect();
    expect![[r#"
        1:14: expected an expression, found `}`
        1:9: `y` is not declared
        2:7: the product is not affine: one factor must be a constant
        1:13: the divisor must be a constant other than zero
        1:15: expected a comparison, found `}`
        1:3: expected a set
        1:5: the parameter `n` is declared twice
        1:11: expected a comparison, found `≥`
        1:9: expected the end, found `}`
        1:15: expected a small exponent, found `99999`
    "#]]
    .assert_eq(&report);
}

#[test]
fn a_short_text_cannot_expand_beyond_the_memory() {
    let choices: String = (0..10).map(|k| format!("(x{k} = 0 or x{k} = 2) and ")).collect();
    let dims: String = (0..10).map(|k| format!("x{k}, ")).collect();
    let bounds = "y >= 0 and ".repeat(10_000);
    let text = format!("{{ [{dims} y] : {choices} ({bounds} true) }}");
    let error = text.parse::<Set>().unwrap_err().to_string();
    assert!(error.contains("too many cases"), "{error}");
}

#[test]
fn a_negation_that_needs_a_long_search_is_refused() {
    let text =
        "{ [i, j] : not exists e : j = (7e + 1000i) % 90030 % 80057 % 70084 and 0 <= e <= i }";
    let error = text.parse::<Set>().unwrap_err().to_string();
    assert!(error.contains("too many cases"), "{error}");
}

#[test]
fn nesting_has_a_limit_that_fits_a_small_stack() {
    let read = || {
        for (open, close) in [
            ("(", ")"),
            ("floor(", ")"),
            ("not ", ""),
            ("exists e : ", ""),
            ("2*-", ""),
            ("[", "]"),
        ] {
            let text = format!("{{ [x] : {}x{} >= 0 }}", open.repeat(10_000), close.repeat(10_000));
            assert!(matches!(text.parse::<Set>(), Err(Error::Parse { .. })), "{open}");
        }
        assert!(matches!(
            format!("{{ {} }}", "S[".repeat(10_000)).parse::<Set>(),
            Err(Error::Parse { .. })
        ));
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(read).unwrap().join().unwrap();
}

#[test]
fn no_prefix_or_deletion_of_a_text_panics() {
    let text = "[n] -> { [S[i] -> A[x = i + 1]] -> [floor(i/2), 0:n] : exists (e : i = 2e) or not min(i, n) > 3 }";
    assert!(text.parse::<UnionMap>().is_ok());
    for cut in 0..text.len() {
        assert!(text[..cut].parse::<UnionMap>().is_err());
        let damaged = format!("{}{}", &text[..cut], &text[cut + 1..]);
        if let Ok(map) = damaged.parse::<UnionMap>() {
            assert!(map.to_string().parse::<UnionMap>().is_ok(), "{damaged}");
        }
        assert!(damaged.parse::<PwAff>().is_err());
    }
}

#[test]
fn rare_forms_mean_what_they_mean_in_isl() {
    let cases = [
        ("[n = 0:9, m = n + 1] -> { [m] }", "[n, m] -> { [i] : 0 <= n <= 9 and i = m = n + 1 }"),
        ("{ [i, 2i mod 3] }", "{ [i, 2*(i mod 3)] }"),
        ("{ [i, -3i // 2] }", "{ [i, -3*floor(i/2)] }"),
        ("{ [-7 mod 4, - 7 mod 4] }", "{ [1, -3] }"),
        ("{ [i, 0 < i < 5 or i = 9 ? i : 0] : i >= 5 }", "{ [9, 9]; [i, 0] : i >= 5 and i != 9 }"),
        ("{ [i, (i : i > 0; 1 : i > 4)] }", "{ [i = 1:4, i]; [i = 5:, i + 1] }"),
        ("{ [i] : EXISTS a : i = 2a And Not FLOOR(i/3) MOD 2 = 0 }", "{ [i] : i mod 6 = 4 }"),
        ("{ [3 -7 // 2, 3 -7 mod 2, 3 + -7 // 2] }", "{ [0, 2, -1] }"),
        ("{ [i] : i < NaN or floor((i + NaN)/2) > 0 or i = 2 }", "{ [2] }"),
        ("{ [i] : not i = NaN }", "{ [i] }"),
        ("{ [i, i > 0 ? NaN : 1]; [i, min(i, NaN)] }", "{ [:0, 1] }"),
        ("{ [i, 2i : i > 0] };", "{ [i = 1:, 2i] }"),
        ("{ [i = i] : exists ( : i > \\\n 0) and exists a : }", "{ [1:] }"),
        ("{ [2^2^3, 12\\\n34, 5\\\r\n6^2] }", "{ [64, 1234, 3136] }"),
        (
            "[n, h = n // 2, m] -> { [h]; [m] }",
            "[n, h, m] -> { [i] : h = n // 2 and (i = h or i = m) }",
        ),
        ("{ rat: [a, b] : 2a >= b }", "{ [a, b] : 2a >= b }"),
    ];
    for (rare, plain) in cases {
        let [left, right] = [rare, plain].map(|text| text.parse::<Set>().unwrap());
        assert!(left.is_equal(&right, None).unwrap(), "{rare} is read as {left}");
    }
    let overlapping: motzkin_presburger::PwAff = "{ [i] -> [i]; [i] -> [1] }".parse().unwrap();
    assert_eq!(overlapping.to_string(), "{ [i] -> [(i + 1)] }");
    assert!("{ rat: [a] : 2a >= 1 }".parse::<Set>().is_err());
}

#[test]
fn a_function_is_undefined_where_it_is_nan() -> Result<()> {
    let function: PwAff = "{ [i] -> [i + NaN] : i > 0; [i] -> [i] : i <= 0 }".parse()?;
    assert_eq!(function.to_string(), "{ [i] -> [(i)] : i <= 0 }");
    Ok(())
}

#[test]
fn a_tuple_may_be_named_like_a_keyword() -> Result<()> {
    let text = "{ [not[i] -> or[]] -> mod[i] }";
    assert_eq!(text.parse::<Map>()?.to_string(), text);
    Ok(())
}

#[test]
fn a_short_function_cannot_take_gigabytes_to_print() {
    let read = |depth: usize| {
        let remainders: String = (1..=depth).map(|k| format!(" % {}", 100_003 - 997 * k)).collect();
        format!("{{ [i] -> [(i {remainders})] }}").parse::<motzkin_presburger::Aff>()
    };
    let shallow = read(8).unwrap();
    assert_eq!(shallow.to_string().parse(), Ok(shallow));
    assert!(read(40).unwrap_err().to_string().contains("too many cases or terms"));
}

#[test]
fn cases_with_large_numbers_are_refused_sooner_than_others() {
    let read = |modulus: &str| {
        let case = |k| format!("(i mod {modulus}{k} = 1 or j mod {modulus}{k} = 2)");
        format!("{{ [i, j] : {} }}", Vec::from_iter((10..24).map(case)).join(" and "))
            .parse::<Set>()
    };
    assert!(read("1").is_ok());
    assert!(read(&"7".repeat(40)).unwrap_err().to_string().contains("too many cases or terms"));
}

#[test]
fn an_error_has_the_same_place_whatever_ends_the_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let error = ["{ [i] :", "", "  i > j }"].join(end).parse::<Set>().unwrap_err();
        assert_eq!(error.to_string(), "3:7: `j` is not declared");
    }
}
