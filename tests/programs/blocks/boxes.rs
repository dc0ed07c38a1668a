// usage: boxes SHAPE MS. Walks a list of boxes in a random order. Between them lie boxes that it never touches.
// Each site's line ends in a comment that names it.
extern "C" {
    fn clock() -> u64; // In microseconds of CPU time.
}

struct Node {
    next: Option<Box<Node>>,
    value: [u64; 3],
}

#[inline(never)]
fn walk(first: &Node) -> u64 {
    let (mut node, mut sum) = (first, 0u64);
    while let Some(next) = &node.next {
        sum ^= next.value[0];
        node = next;
    }
    sum
}

fn main() {
    let milliseconds: u64 = std::env::args().nth(2).unwrap().parse().unwrap();
    let (mut idle, mut nodes) = (Vec::with_capacity(400_000), Vec::with_capacity(400_000));
    for index in 0..400_000 {
        idle.push(Box::new(Node { next: None, value: [1; 3] })); // box idle
        nodes.push(Box::new(Node { next: None, value: [index; 3] })); // box walked
    }
    let (mut state, mut first) = (1usize, None);
    while !nodes.is_empty() {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        let mut node = nodes.swap_remove((state >> 33) % nodes.len());
        node.next = first;
        first = Some(node);
    }
    let (start, mut sum) = (unsafe { clock() }, 0);
    while unsafe { clock() } < start + 1000 * milliseconds {
        sum ^= walk(unsafe { std::ptr::read_volatile(&first.as_deref().unwrap()) });
    }
    println!("{} {}", sum, idle.len());
    std::process::exit(0);
}
