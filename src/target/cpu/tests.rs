use crate::target::{Architecture, RegMask, RegPart};

fn register(triple: &str, name: &str) -> RegPart {
    Architecture::of_triple(triple).registers.physical(name).unwrap_or_else(|| panic!("no {name}"))
}

#[test]
fn registers_overlap_just_where_they_share_bits() {
    for (triple, one, other, overlaps) in [
        ("x86_64", "al", "rax", true),
        ("x86_64", "al", "ah", false),
        ("x86_64", "xmm17", "zmm17", true),
        ("aarch64", "w29", "fp", true),
        ("aarch64", "b0", "z31_z0", true),
        ("aarch64", "z20", "z16_z20_z24_z28", true),
        ("aarch64", "z21", "z16_z20_z24_z28", false),
        ("riscv64", "v9", "v8m2", true),
        ("riscv64", "v11", "v8m2_v10m2", true),
        ("riscv64", "x11_w", "x10_x11", true),
        ("armv7", "s7", "q1", true),
        ("armv7", "d1", "d0_d2", false),
    ] {
        assert_eq!(register(triple, one).overlaps(register(triple, other)), overlaps, "{one} and {other}");
    }
}

#[test]
fn lanes_go_by_llvms_names() {
    for (triple, class, index) in [
        ("x86_64", "gr64", "sub_32bit"),
        ("x86_64", "gr32_abcd", "sub_8bit_hi"),
        ("x86_64", "vr512", "sub_ymm"),
        ("aarch64", "fpr128", "ssub"),
        ("aarch64", "qqq", "qsub2"),
        ("aarch64", "zpr4strided", "zsub3"),
        ("riscv64", "vrm8", "sub_vrm4_1"),
        ("riscv64", "vrn2m2", "sub_vrm1_3"),
        ("armv7", "dtriplespc", "dsub_4"),
        ("armv7", "gprpair", "gsub_1"),
    ] {
        let registers = Architecture::of_triple(triple).registers;
        let class = registers.class(class, None);
        let lanes = registers.lanes_of(class, registers.subreg_index(index).unwrap()).unwrap();
        assert_eq!(registers.lane_names(class, lanes), index);
    }
}

#[test]
fn a_mask_that_is_not_known_clobbers_nothing() {
    let convention = Architecture::of_triple("x86_64").convention;
    let clobbers = |mask: &str, name: &str| {
        convention.clobbers(&RegMask::Named(mask)).unwrap().contains(register("x86_64", name).reg)
    };
    assert!(clobbers("csr_64", "rsi") && !clobbers("csr_64", "rbx") && !clobbers("csr_win64", "rsi"));
    assert!(!clobbers("csr_of_a_later_release", "rsi"));
}
