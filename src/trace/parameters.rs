//! The parameters of a function in LLVM IR, and where they lie if they are laid out one after the other in memory.

/// Named types can refer to themselves only through a pointer, but a broken file might not keep to that.
const MOST_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: u64,
    pub size: u64,
    /// That of each element of a vector or array. `None` for a struct.
    pub element_bits: Option<u32>,
    /// It has the attribute `inreg`.
    pub is_in_register: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    size: u64,
    alignment: u64,
    element_bits: Option<u32>,
}

/// Reads types as a target that aligns each number and vector to its size lays them out.
pub struct Types<'a> {
    /// For the definitions of named types.
    pub module: &'a str,
    pub pointer_bits: &'a dyn Fn(u16) -> u32,
}

/// Splits `i32 %a, { i8, i8 } %b) #0 {` at the commas outside of brackets, up to the bracket that closes the list.
fn items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut is_quoted = false;
    for (position, symbol) in text.char_indices() {
        match symbol {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
            ',' if depth > 0 => {}
            ',' | ')' | ']' | '}' | '>' => {
                items.push(text[start..position].trim());
                start = position + 1;
                if symbol != ',' {
                    break;
                }
            }
            _ => {}
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

impl Types<'_> {
    /// `definition` starts with `define`. An entry is the parameter's text if its place cannot be told.
    pub fn parameters<'a>(&self, definition: &'a str) -> Vec<Result<Parameter, &'a str>> {
        let Some((_, name)) = definition.split_once('@') else { return Vec::new() };
        let after_name =
            name.strip_prefix('"').and_then(|quoted| quoted.split_once('"')).map_or(name, |(_, rest)| rest);
        // After a parameter whose place cannot be told, the place of no later one can.
        let mut end = Ok(0u64);
        let mut parameters = Vec::new();
        for text in items(after_name.split_once('(').map_or("", |(_, list)| list)) {
            let parameter = end.and_then(|end| self.parameter(text, end).ok_or(text));
            end = parameter.map(|own| own.offset.saturating_add(own.size));
            parameters.push(parameter);
        }
        parameters
    }

    fn parameter(&self, text: &str, free_from: u64) -> Option<Parameter> {
        // ptr addrspace(4) byref(%struct.S) align 8 %s
        let shape = match text.split_once("byref(") {
            Some((_, pointee)) => {
                let asked = text.split_once(" align ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
                let shape = self.shape(items(pointee).first()?, 0)?;
                Shape { alignment: asked.unwrap_or(shape.alignment), ..shape }
            }
            None => self.shape(text, 0)?,
        };
        Some(Parameter {
            offset: free_from.checked_next_multiple_of(shape.alignment)?,
            size: shape.size,
            element_bits: shape.element_bits,
            is_in_register: text.split(' ').any(|word| word == "inreg"),
        })
    }

    /// Of the type that `text` starts with.
    fn shape(&self, text: &str, depth: usize) -> Option<Shape> {
        if depth > MOST_DEPTH {
            return None;
        }
        if let Some(fields) = text.strip_prefix("<{").or(text.strip_prefix('{')) {
            return self.struct_shape(&items(fields), text.starts_with('<'), depth);
        }
        if let Some(rest) = text.strip_prefix(['<', '[']) {
            let (count, element) = items(rest).first()?.split_once(" x ")?;
            let count = count.trim().parse::<u64>().ok()?;
            let element = self.shape(element.trim(), depth + 1)?;
            if text.starts_with('[') {
                return Some(Shape { size: count.checked_mul(element.size)?, ..element });
            }
            let size = count.checked_mul(element.element_bits?.into())?.div_ceil(8).checked_next_power_of_two()?;
            return Some(Shape { size, alignment: size, ..element });
        }
        let word = match text.strip_prefix("%\"") {
            Some(quoted) => &text[..quoted.find('"')? + 3],
            None => text.split_whitespace().next()?,
        };
        let space = || text.split_once("addrspace(").and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
        let bits = match word {
            // Before LLVM 15 a pointer is written `float addrspace(1)*`.
            _ if word == "ptr" || text.contains('*') => (self.pointer_bits)(space().unwrap_or(0)),
            _ if word.starts_with('%') => {
                let body =
                    self.module.lines().find_map(|line| line.trim().strip_prefix(word)?.strip_prefix(" = type "));
                return self.shape(body?, depth + 1);
            }
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            _ => word.strip_prefix('i')?.parse().ok()?,
        };
        let size = u64::from(bits).div_ceil(8).next_power_of_two();
        let alignment = if word.starts_with('i') && !text.contains('*') { size.min(8) } else { size };
        Some(Shape {
            size: u64::from(bits).div_ceil(8).next_multiple_of(alignment),
            alignment,
            element_bits: Some(bits),
        })
    }

    fn struct_shape(&self, fields: &[&str], is_packed: bool, depth: usize) -> Option<Shape> {
        let mut size = 0u64;
        let mut alignment = 1;
        for field in fields {
            let field = self.shape(field, depth + 1)?;
            let wanted = if is_packed { 1 } else { field.alignment };
            size = size.checked_next_multiple_of(wanted)?.checked_add(field.size)?;
            alignment = alignment.max(wanted);
        }
        Some(Shape { size: size.checked_next_multiple_of(alignment)?, alignment, element_bits: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(list: &str) -> Vec<Option<(u64, u64)>> {
        let pointer_bits = |space| if space == 3 { 32 } else { 64 };
        let types = Types { module: "%struct.S = type { i8, double, [3 x i16] }", pointer_bits: &pointer_bits };
        let definition = format!("define amdgpu_kernel void @\"k(\"({list}) #0 {{");
        types.parameters(&definition).iter().map(|own| own.ok().map(|own| (own.offset, own.size))).collect()
    }

    #[test]
    fn each_parameter_is_aligned_after_the_one_before() {
        let list = "ptr addrspace(3) align 16 %a, i1 %b, <3 x float> %c, i8 addrspace(1)* %d, half, <{ i8, i32 }> %f";
        assert_eq!(places(list), [(0, 4), (4, 1), (16, 16), (32, 8), (40, 2), (42, 5)].map(Some));
        let list = "i8 %a, %struct.S %s, ptr addrspace(4) byref([2 x i32]) align 64 %r, i128 %w";
        assert_eq!(places(list), [(0, 1), (8, 24), (64, 8), (72, 16)].map(Some));
    }

    #[test]
    fn a_type_that_is_not_known_hides_the_places_after_it() {
        assert_eq!(places("i32 %a, %other %b, i32 %c"), [Some((0, 4)), None, None]);
        assert_eq!(places(""), []);
    }
}
