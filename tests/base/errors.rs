//! What an error says of itself.

use heapless::{String, format};
use leveret::{Error, ErrorKind};

const GONE: Error = Error::new(ErrorKind::NotFound, "it is gone");

fn text(error: Error) -> String<256> {
    format!("{error}").unwrap()
}

leveret::tests!(
    fn what_failed_comes_before_the_cause_and_leaves_errors_equal() {
        let (first, second) = (GONE.about("first"), GONE.about("other").about("second"));
        assert_eq!(text(first), "first: it is gone");
        assert_eq!(text(second), "second: it is gone");
        assert!(first == second && first == GONE);
    }

    fn an_old_error_never_shows_the_text_of_a_later_one() {
        let old = GONE.about("old");
        for _ in 0..100 {
            let _ = GONE.about("again");
        }
        for number in 0..14 {
            let _ = GONE.about(number);
        }
        assert_eq!(text(old), "old: it is gone");
        assert_eq!(text(GONE.about("latest")), "latest: it is gone");
        assert_eq!(text(old), "it is gone");
    }

    fn a_long_text_keeps_its_start_and_its_end() {
        let text = text(GONE.about(format_args!("start {:é<500} end", "")));
        assert!(text.starts_with("start éé") && text.ends_with("éé end: it is gone"));
        assert_eq!(text.matches("é...é").count(), 1);
    }

    fn control_characters_are_shown_and_not_obeyed() {
        assert_eq!(text(GONE.about("a\n\x1B")), r"a\n\u{1b}: it is gone");
    }

    fn text_that_does_not_fit_is_an_error() {
        let error = Error::from(format!(4; "{}", 12345).unwrap_err());
        assert_eq!(error.kind(), ErrorKind::Full);
    }

    fn threads_that_fail_at_once_each_get_their_own_text_or_none() {
        let fail_often = |name: &'static str| {
            for number in 0..100 {
                let error = GONE.about(format_args!("{name} {number}"));
                let text: String<64> = format!("{error}").unwrap();
                let whole: String<64> = format!("{name} {number}: {GONE}").unwrap();
                assert!(
                    text == whole || whole.ends_with(&*text) && !text.contains(':'),
                    "{text}"
                );
            }
        };
        let other = crate::support::on_other_core(&crate::support::STACKS[0], move || {
            fail_often("bbbbbbbbbbbb")
        });
        fail_often("a");
        other.join();
    }
);
