// rustc merges the two functions, of which only the second is called.
use std::hint::black_box;

macro_rules! spinner {
    ($name:ident) => {
        #[no_mangle]
        #[inline(never)]
        pub extern "C" fn $name(rounds: u64) -> u64 {
            (0..rounds).fold(1, |state: u64, round| black_box(state.wrapping_mul(3) ^ round))
        }
    };
}

spinner!(decode_audio);
spinner!(hash_password);

fn main() {
    let rounds = black_box(100_000_000);
    black_box(if std::env::args().count() > 1 { decode_audio(rounds) } else { hash_password(rounds) });
}
