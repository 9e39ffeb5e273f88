//! The two routes by which a program finds its RomFS.

use crate::assembler::*;
use crate::runner::{Installed, install};

const NOT_FOUND: u32 = 0xC880_4478;
const OWN_PATH: &[u8] = b"/3DS/demo.3dsx\0";

/// Opens a file directly, and dumps the result in r0 and, if it opened, its first word in r1.
fn opener(archive: u32, path_type: u32, path: &[u8]) -> Installed {
    let installed = install(|program| {
        program
            .open_service(b"fs:USER\0")
            .request(&[0x0801_0002, 0x20, 0]);
        let (empty, path_at) = (program.constant(b"\0"), program.constant(path));
        let size = path.len() as u32;
        let start = [0x0803_0204, 0, archive, 1, 1, path_type, size, 1, 0];
        let buffers = [1 << 14 | 2 << 10 | 2, empty, size << 14 | 2, path_at];
        program.request(&[&start[..], &buffers].concat());
        program.load(8, 10, 0x84).load(9, 10, 0x8C);
        program.request(&[0x0802_00C2, 0, 0, 4, 4 << 4 | 0xC, DATA]);
        program
            .copy(0, 8)
            .set(1, DATA)
            .load(1, 1, 0)
            .dump_registers();
    });
    let mut file = installed.read("demo.3dsx");
    let extension = [0, 0, file.len() as u32 + 12].map(u32::to_le_bytes);
    file.splice(32..32, extension.concat());
    file[4] = 44;
    installed.write("demo.3dsx", &[&file[..], b"ROM!"].concat());
    installed
}

#[test]
fn under_luma_the_program_is_on_the_card_and_archive_3_is_not_its_own() {
    let own_file = opener(9, 3, OWN_PATH).run(0, &[]).dumps();
    assert_eq!(own_file[0][..2], [0, u32::from_le_bytes(*b"3DSX")]);
    assert_eq!(opener(3, 2, &[0; 12]).run(0, &[]).dumps()[0][0], NOT_FOUND);
}

#[test]
fn under_azahar_it_is_the_other_way_round() {
    let options = ["--launcher", "azahar"];
    let image = opener(3, 2, &[0; 12]).run(0, &options).dumps();
    assert_eq!(image[0][..2], [0, u32::from_le_bytes(*b"ROM!")]);
    assert_eq!(
        opener(9, 3, OWN_PATH).run(0, &options).dumps()[0][0],
        0xC880_4471
    );
}
