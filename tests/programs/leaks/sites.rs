// Each function leaks 1 MB or more through another layer of the standard library.
use std::collections::HashMap;
use std::hint::black_box;
use std::mem::forget;

const SIZE: usize = 1 << 20;

#[inline(never)]
fn by_box() {
    forget(black_box(Box::new([1u8; SIZE]))); // by_box
}

#[inline(never)]
fn by_push() {
    let mut numbers = Vec::new();
    while numbers.len() < SIZE / 8 {
        numbers.push(black_box(1u64)); // by_push
    }
    forget(black_box(numbers));
}

#[inline(never)]
fn by_collect() {
    forget(black_box((0..SIZE).map(|number| number as u8).collect::<Vec<_>>())); // by_collect
}

#[inline(never)]
fn by_string() {
    forget(black_box(format!("{0}{0}", "x".repeat(SIZE).to_string()))); // by_string
}

#[inline(never)]
fn by_map() {
    forget(black_box(HashMap::<u64, u64>::with_capacity(SIZE / 16))); // by_map
}

fn main() {
    by_box();
    by_push();
    by_collect();
    by_string();
    by_map();
}
