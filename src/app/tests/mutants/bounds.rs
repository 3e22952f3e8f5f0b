//! Runs one case on a thread of its own, and holds it to bounds on time and memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{ptr, thread};

/// The most that a case may hold at once. Its input is one small function or file.
const MOST_BYTES: isize = 256 << 20;
/// This is the thread's own time, so a loaded machine does not add to it.
const MOST_CPU_TIME: Duration = Duration::from_secs(5);
/// For a case that never ends.
const WATCHDOG: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(50);

#[derive(Debug, PartialEq)]
pub enum Breach {
    /// The panic hook has printed where, with the name of the case.
    Panic,
    Memory,
    Time,
}

thread_local! {
    static HELD_BYTES: Cell<isize> = const { Cell::new(0) };
    /// What to set once this thread holds too much. It is null unless the thread runs a case.
    static ALARM: Cell<*const AtomicBool> = const { Cell::new(ptr::null()) };
}

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// An allocator must not unwind, and to refuse would abort all tests. So a thread that asks for too much stops for good.
fn count(bytes: isize) {
    let held = HELD_BYTES.get().saturating_add(bytes);
    HELD_BYTES.set(held);
    if held > MOST_BYTES && !ALARM.get().is_null() {
        // SAFETY: `within_bounds` never frees the alarm while the pointer is set.
        unsafe { &*ALARM.get() }.store(true, Ordering::Relaxed);
        loop {
            thread::sleep(WATCHDOG);
        }
    }
}

// SAFETY: each call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}

fn cpu_time_of_thread() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` can be written.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The thread gets `name`, so that even a stack overflow says which case it was.
pub fn within_bounds<T: Send + 'static>(name: &str, case: impl FnOnce() -> T + Send + 'static) -> Result<T, Breach> {
    let alarm = Arc::new(AtomicBool::new(false));
    let threads_alarm = alarm.clone();
    let (sender, receiver) = mpsc::channel();
    let run = move || {
        // If the case panics, this reference is leaked, and the pointer stays valid.
        ALARM.set(Arc::into_raw(threads_alarm));
        let result = case();
        // SAFETY: the pointer is the one from `into_raw` above.
        drop(unsafe { Arc::from_raw(ALARM.replace(ptr::null())) });
        let _ = sender.send((result, cpu_time_of_thread()));
    };
    thread::Builder::new().name(name.into()).spawn(run).unwrap();

    let start = Instant::now();
    while start.elapsed() < WATCHDOG {
        match receiver.recv_timeout(POLL) {
            Ok((_, time)) if time > MOST_CPU_TIME => return Err(Breach::Time),
            Ok((result, _)) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Disconnected) => return Err(Breach::Panic),
            Err(mpsc::RecvTimeoutError::Timeout) if alarm.load(Ordering::Relaxed) => return Err(Breach::Memory),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
    }
    Err(Breach::Time)
}

#[test]
fn a_panic_and_too_much_memory_are_noticed() {
    let block = || std::hint::black_box(Vec::<u8>::with_capacity(MOST_BYTES as usize / 4));
    assert_eq!(within_bounds("one at a time", move || (0..8).map(|_| block().len()).sum()), Ok(0usize));
    assert_eq!(within_bounds("all at once", move || [(); 8].map(|()| block()).len()), Err(Breach::Memory));
    assert_eq!(within_bounds::<()>("panics", || panic!("on purpose")), Err(Breach::Panic));
}
