// As forms.cc, for Rust's default allocator, which picks a function of libc by the alignment.
use std::alloc::{alloc, alloc_zeroed, dealloc, realloc, Layout};
use std::hint::black_box;

macro_rules! form {
    ($name:ident, $alignment:expr, $calls:expr, $bytes:expr, $allocate:expr) => {
        #[no_mangle]
        #[inline(never)]
        unsafe fn $name() {
            let layout = Layout::from_size_align(4096, $alignment).unwrap();
            black_box($allocate(layout));
            dealloc(black_box($allocate(layout)), layout);
        }
        $name();
        println!("{} {} {} 4096", stringify!($name), 2 * $calls, 2 * $bytes);
    };
}

unsafe fn grow(layout: Layout) -> *mut u8 {
    let small = Layout::from_size_align(1024, layout.align()).unwrap();
    realloc(black_box(alloc(small)), small, layout.size())
}

fn main() {
    unsafe {
        form!(form_plain, 8, 1, 4096, alloc);
        form!(form_zeroed, 8, 1, 4096, alloc_zeroed);
        form!(form_aligned, 256, 1, 4096, alloc);
        form!(form_grown, 8, 2, 5120, grow);
        form!(form_aligned_grown, 256, 2, 5120, grow);
    }
}
