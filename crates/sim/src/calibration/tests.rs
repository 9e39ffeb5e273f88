use super::*;

/// As the first release of `latency` wrote it.
const FIRST_VERSION: &str = "\
kind,name,min_ticks,median_ticks,p99_ticks,max_ticks,note
fact,platform,,,,,\"a console\"
fact,console,,,,,\"2DS\"
fact,leveret,,,,,\"0.1.0\"
fact,samples,,,,,\"300\"
fact,ticks per second,,,,,\"268111856\"
fact,ticks taken off each sample,,,,,\"340\"
fact,loopback wakes a poll,,,,,\"no: it waits its time\"
leveret,\"yield\",70,74,90,400,
raw,\"yield\",900,950,990,1200,a sleep of 0 ns
kernel call,\"WaitSyncN, of 3\",2000,2100,2500,9000,
kernel call,\"SendSyncRequest\",9000,9825,12000,20000,
socket call,\"poll, for 0 ms\",30000,35825,40000,50000,
";

fn parse(text: &str) -> Result<Calibration, String> {
    Calibration::parse(text.as_bytes())
}

#[test]
fn a_file_of_the_first_version_sets_all_that_it_knows() {
    let calibration = parse(FIRST_VERSION).unwrap();
    assert!(calibration.is_old_3ds());
    let Calibration { switches, costs } = calibration;
    assert!(switches.contains(&(Switch::PollWaitsOutItsTimeout, true)));
    assert_eq!(costs.call_cost(0x25), Ticks(2100));
    assert_eq!(costs.call_cost(0x24), Ticks(4005));
    assert_eq!(costs.service_delay(), Ticks(4000));
    assert_eq!(costs.socket_delay(0x14), Ticks(30_000));
}

#[test]
fn a_spreadsheets_copy_means_the_same() {
    let semicolons = FIRST_VERSION.replace(", ", "|").replace(',', ";");
    let semicolons = semicolons.replace('|', ", ").replace('"', "");
    let tabs = format!("\u{FEFF}{}", semicolons.replace(';', "\t"));
    let copies = [
        format!("\u{FEFF}{}", FIRST_VERSION.replace('\n', "\r\n")).into_bytes(),
        FIRST_VERSION.replace('\n', "\r").into_bytes(),
        format!("\n{},,,,\n\n", FIRST_VERSION.replace('\n', ",,\n")).into_bytes(),
        format!("sep=;\n{semicolons}").into_bytes(),
        semicolons.trim_end().as_bytes().to_vec(),
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for copy in copies {
        assert_eq!(Calibration::parse(&copy), Ok(parse(FIRST_VERSION).unwrap()));
    }
}

#[test]
fn a_malformed_row_is_named_by_its_line() {
    for (row, reason) in [
        (
            "kernel call,SetTimer,1,\"5,163\",1,1,",
            "`5,163` is not a whole number",
        ),
        ("kernel call,SetTimer", "`` is not a whole number"),
        (
            "kernel call,SetTimer,1,999999999,1,1,",
            "999999999 ticks is more than a second",
        ),
        ("kernel call,Timer,1,1,1,1,", "`Timer` is no kernel call"),
        (
            "switch,99 magic,,,,,on",
            "the model has no switch `99 magic`",
        ),
        ("switch,13,,,,,maybe", "a switch is on, off or unknown"),
        ("kernal call,SetTimer,1,1,1,1,", "there is no kind of row"),
    ] {
        let error = parse(&format!("{FIRST_VERSION}\n{row}")).unwrap_err();
        assert!(error.starts_with(&format!("line 15: {reason}")), "{error}");
    }
    assert!(
        parse("a,b\n")
            .unwrap_err()
            .starts_with("line 1: there is no column")
    );
    assert_eq!(parse("").unwrap_err(), "it is empty");
}

#[test]
fn a_file_with_only_its_header_is_refused() {
    let header = FIRST_VERSION.lines().next().unwrap();
    assert!(parse(header).unwrap_err().starts_with("it has no rows"));
}
