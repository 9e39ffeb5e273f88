//! What is not provided. It links, since a crate may never call it, and fails with an error that
//! points to Leveret's own.

use std::ffi::c_int;

use super::errno::{self, NO_FILES, NO_NETWORK};

/// Makes each name another for `$function`. In assembly, since their arguments differ.
macro_rules! aliases {
    ($function:ident: $($name:ident)*) => {$(
        std::arch::global_asm!(
            concat!(".pushsection .text.", stringify!($name), ", \"ax\", %progbits"),
            ".arm",
            ".balign 4",
            concat!(".global ", stringify!($name)),
            concat!(".type ", stringify!($name), ", %function"),
            concat!(stringify!($name), ": b {}"),
            concat!(".size ", stringify!($name), ", 4"),
            ".popsection",
            sym $function,
        );
    )*};
}

/// Wide, so that it is -1 for `lseek` too.
extern "C" fn no_files() -> i64 {
    errno::fail(NO_FILES).into()
}

aliases!(no_files:
    chdir chmod chown close closedir dirfd dup fchmod fchown fcntl fdatasync fstat fsync ftruncate
    futimens lchown link linkat lseek lstat mkdir mkfifo open pipe pread pwrite read readlink rename
    rmdir setenv stat symlink unlink unsetenv
);

extern "C" fn no_files_as_null() -> usize {
    errno::fail(NO_FILES);
    0
}

aliases!(no_files_as_null: getcwd opendir readdir realpath);

extern "C" fn no_files_as_code() -> c_int {
    NO_FILES
}

aliases!(no_files_as_code: readdir_r);

extern "C" fn no_network() -> c_int {
    errno::fail(NO_NETWORK)
}

aliases!(no_network:
    accept bind connect freeaddrinfo gethostname getpeername getsockname getsockopt ioctl listen poll
    recv recvfrom send sendto setsockopt shutdown socket socketpair
);

extern "C" fn no_look_up() -> c_int {
    errno::fail(NO_NETWORK);
    libc::EAI_SYSTEM
}

aliases!(no_look_up: getaddrinfo);

#[unsafe(no_mangle)]
extern "C" fn gai_strerror(_code: c_int) -> *const std::ffi::c_char {
    c"`std::net` is not provided on the 3DS: use `leveret::net`".as_ptr()
}

/// `std::backtrace` finds no frame, and says that it is unsupported. So it calls none of the others.
extern "C" fn no_frames() -> c_int {
    const END_OF_STACK: c_int = 5;
    END_OF_STACK
}

aliases!(no_frames: _Unwind_Backtrace _Unwind_VRS_Get);
