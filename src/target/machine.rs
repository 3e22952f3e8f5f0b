//! Which target a function is compiled for.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wave {
    W32,
    W64,
}

impl Wave {
    /// How many 32-bit registers a mask takes.
    pub fn units(self) -> u8 {
        match self {
            Self::W32 => 1,
            Self::W64 => 2,
        }
    }

    pub fn threads(self) -> u32 {
        32 * u32::from(self.units())
    }

    /// The wave size that a feature list (`+wavefrontsize64,…`) sets, else the processor's default.
    pub fn of(cpu: Option<&str>, features: &str) -> Option<Self> {
        let set = features.rsplit(',').find_map(|feature| match feature {
            "+wavefrontsize32" | "wavefrontsize32" => Some(Self::W32),
            "+wavefrontsize64" | "wavefrontsize64" => Some(Self::W64),
            _ => None,
        });
        // `gfx900` and `gfx90a` against `gfx1010` and `gfx11-generic`: from gfx10 on, the number starts with 1.
        set.or_else(|| cpu.map(|cpu| if cpu.starts_with("gfx1") { Self::W32 } else { Self::W64 }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Amdgpu(Wave),
    /// Any target whose subregisters and physical registers are not modelled.
    Other,
}

impl Target {
    pub fn wave(self) -> Option<Wave> {
        match self {
            Self::Amdgpu(wave) => Some(wave),
            Self::Other => None,
        }
    }

    pub fn is_amdgpu(self) -> bool {
        self != Self::Other
    }
}
