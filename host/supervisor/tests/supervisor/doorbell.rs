use std::fs;
use std::time::Duration;

use tempfile::tempdir;
use wave_supervisor::{Doorbell, ring};

use crate::world::block_on;

const NOW: Option<Duration> = Some(Duration::ZERO);

#[test]
fn every_listener_hears_the_rings_of_its_own_bell_since_it_opened() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("bell");
    ring(&path).unwrap();
    let mut bells = [(); 2].map(|()| Doorbell::open(&path).unwrap());
    ring(&dir.path().join("other")).unwrap();
    assert!(!bells[0].wait_blocking(NOW).unwrap());

    fs::remove_file(&path).unwrap();
    ring(&path).unwrap();
    ring(&path).unwrap();
    for bell in &mut bells {
        assert!(bell.wait_blocking(None).unwrap());
        assert!(!bell.wait_blocking(NOW).unwrap());
    }
}

#[test]
fn an_abandoned_wait_loses_no_ring() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("state/bell");
    let mut bell = Doorbell::open(&path).unwrap();
    block_on(async {
        tokio::select! {
            biased;
            _ = bell.wait() => panic!("nobody rang"),
            rung = async { ring(&path) } => rung.unwrap(),
        }
        bell.wait().await.unwrap();
        let (heard, rung) = tokio::join!(bell.wait(), async { ring(&path) });
        heard.and(rung).unwrap();
    });
}
