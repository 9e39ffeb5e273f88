//! Compiles `newlib.c` with devkitARM, as `ctru-sys` does its own C code.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=src/newlib.c");
    println!("cargo::rerun-if-env-changed=DEVKITARM");
    let Some(devkitarm) = env::var_os("DEVKITARM") else {
        println!("cargo::error=DEVKITARM is not set; install devkitPro's `3ds-dev` group");
        return;
    };
    let devkitarm = Path::new(&devkitarm);
    // An update of newlib may change the size of its state.
    let header = devkitarm.join("arm-none-eabi/include/sys/reent.h");
    println!("cargo::rerun-if-changed={}", header.display());

    cc::Build::new()
        .compiler(devkitarm.join("bin/arm-none-eabi-gcc"))
        .archiver(devkitarm.join("bin/arm-none-eabi-ar"))
        .flags([
            "-march=armv6k",
            "-mfloat-abi=hard",
            "-mfpu=vfp",
            "-mtp=soft",
        ])
        .pic(false)
        .define("__3DS__", None)
        .file("src/newlib.c")
        .compile("leveret_newlib");
}
