//! All shortest paths, with saturating sums.

#[no_mangle]
pub fn relax(n: usize, distance: &mut [u32]) {
    for via in 0..n {
        for from in 0..n {
            for to in 0..n {
                let detour = distance[from * n + via].saturating_add(distance[via * n + to]);
                distance[from * n + to] = distance[from * n + to].min(detour);
            }
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([600, 0, 0], |n, _, _| {
        let distance = uints(n * n, 1, 1000);
        run(|| super::relax(n, distance));
    });
}
