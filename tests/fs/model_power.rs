//! The model's power cut, as a program's own tests use it.

use leveret::fs::{self, File};
use leveret::test::Model;
use leveret::{ErrorKind, Result};

leveret::tests!(
    async fn a_power_cut_keeps_what_was_flushed_and_refuses_the_rest() -> Result<()> {
        let model = Model::connect()?;
        let mut log = File::create("log").await?;
        log.write_all(b"flushed").await?;
        log.flush().await?;
        model.cut_power_after(1);
        log.write_all(b", written").await?;
        assert!(!model.is_power_cut());
        let refused = log.write_all(b", refused").await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::NoCard);
        assert!(model.is_power_cut());

        model.restore_power();
        assert!(log.close().await.is_err());
        let mut buffer = [0; 32];
        let left = fs::read("log", &mut buffer).await?;
        assert!(left.starts_with(b"flushed"));
        assert!(left.len() == 7 || model.seed() != 0);

        model.cut_power();
        assert!(fs::exists("log").await.is_err());
        model.restore_power();
        Ok(())
    }
);
