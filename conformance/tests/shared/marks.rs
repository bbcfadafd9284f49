//! A struct's first and last fields note the thread's allocation count as they are bound or read,
//! which leaves out what the driver does before and after.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

use argentsea::__private::{FromValue, Kind, Value, ValueError};
use argentsea::SqlValue;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static MARKS: RefCell<Vec<usize>> = RefCell::new(Vec::with_capacity(1000));
}

struct Counting;

// The crates that count allocations measure a whole closure, and these tests must look inside one.
#[allow(unsafe_code)]
// SAFETY: both methods only forward to `System`. Growing goes through `alloc` by default.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Debug, PartialEq)]
pub struct Mark;

fn mark() {
    MARKS.with_borrow_mut(|marks| marks.push(ALLOCATIONS.get()));
}

impl SqlValue for Mark {
    const KIND: Kind = i32::KIND;

    fn to_value(&self) -> Value<'_> {
        mark();
        Value::Int(0)
    }
}

impl FromValue<'_> for Mark {
    fn from_value(_: Value<'_>) -> Result<Self, ValueError> {
        mark();
        Ok(Self)
    }
}

/// The allocations between each first and last field since the last call: the binding, then each row.
pub fn allocations() -> Vec<usize> {
    MARKS.with_borrow_mut(|marks| {
        let pairs = marks.chunks(2).map(|pair| pair[1] - pair[0]).collect();
        marks.clear();
        pairs
    })
}
