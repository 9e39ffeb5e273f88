//! `println!` in the debug output.

use leveret::test::Model;
use leveret::{Result, println};

leveret::tests!(
    fn a_test_reads_what_was_printed() -> Result<()> {
        let model = Model::connect()?;
        model.take_printed(&mut [0; 256]);
        println!("thé\nthe end");
        assert_eq!(model.times_printed("th"), 2);
        assert_eq!(model.take_printed(&mut [0; 3]), "th");
        assert_eq!(model.times_printed("th"), 1);
        assert_eq!(model.take_printed(&mut [0; 64]), "é\nthe end\n");
        Ok(())
    }
);
