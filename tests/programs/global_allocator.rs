// Allocates from a static array, or with `--cfg counting` from the system's allocator.
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

const ROOM: usize = 1 << 22;

#[repr(align(64))]
struct Arena(#[allow(dead_code)] [u8; ROOM]);

static mut ARENA: Arena = Arena([0; ROOM]);
static USED: AtomicUsize = AtomicUsize::new(0);

struct Allocator;

#[allow(unexpected_cfgs, unused_unsafe)]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let offset = USED.fetch_add((layout.size() + 63) & !63, Ordering::Relaxed);
        if cfg!(counting) {
            return System.alloc(layout);
        }
        (std::ptr::addr_of_mut!(ARENA) as *mut u8).add(offset)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if cfg!(counting) {
            System.dealloc(block, layout)
        }
    }
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() {
    println!("{}", "x".repeat(std::env::args().count() << 10));
}
