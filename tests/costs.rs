//! A reading that a back end has a method for has a cost. Otherwise it would never be taken.

mod source;

/// The variant and the method of each entry in the list of readings.
fn readings(list: &str) -> Vec<(&str, &str)> {
    let entries = list.lines().filter_map(|line| line.trim().split_once('(')?.0.split_once(": "));
    entries.filter(|(variant, _)| variant.starts_with(char::is_uppercase)).collect()
}

/// The words of a pattern that are outside its brackets.
fn variants(pattern: &str) -> Vec<&str> {
    let outside = pattern.split('(').map(|part| part.rsplit(')').next().unwrap());
    outside.flat_map(|part| part.split(|letter: char| !letter.is_alphanumeric())).collect()
}

/// What is wrong with the function that `cost` starts with, given the back end's `methods`.
fn faults(methods: &str, cost: &str, readings: &[(&str, &str)]) -> Vec<String> {
    let cost = cost.split("fn ").next().unwrap();
    let pieces: Vec<&str> = cost.split("=>").collect();
    let (mut absent, mut present, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for arm in pieces.windows(2) {
        if !arm[1].trim_start_matches([' ', '\n', '{']).starts_with("Cost::Absent") {
            present.extend(variants(arm[0]));
        } else if arm[0].ends_with(" _ ") {
            faults.push("`_` hides what is absent".into());
        } else {
            absent.extend(variants(arm[0]));
        }
    }
    // An arm that gives every other reading a cost.
    if pieces.iter().any(|piece| piece.ends_with(" _ ")) {
        return faults;
    }
    for (variant, method) in readings {
        let has_method = methods.contains(&format!("fn {method}("));
        if has_method && absent.contains(variant) && !present.contains(variant) {
            faults.push(format!("{method} has no cost"));
        }
    }
    faults
}

#[test]
fn every_method_has_its_cost() {
    let files = source::files();
    let code_of = |name: &str| &files.iter().find(|(file, _)| file == name).unwrap().1;
    let readings = readings(code_of("gpu/list.rs"));
    assert!(readings.contains(&("Temperature", "temperature")));
    let mut checked = 0;
    for (file, code) in files.iter().filter(|(file, _)| file.starts_with("backend/")) {
        let Some((_, methods)) = code.split_once("impl Gpu for") else { continue };
        let methods = methods.split("\n}").next().unwrap();
        let cost = if methods.contains("cost::of(") {
            code_of(&file.replace("mod.rs", "cost.rs")).split_once("fn of(")
        } else {
            methods.split_once("fn cost(")
        };
        assert_eq!(faults(methods, cost.unwrap().1, &readings), [""; 0], "src/{file}");
        checked += 1;
    }
    assert!(checked >= 10);
}

#[test]
fn an_omission_is_noticed() {
    let check = |cost| faults("fn memory(&self)", cost, &[("Memory", "memory")]);
    let forgotten = "Clock(Clock::Memory) => Cost::Free, Memory | Irq => Cost::Absent,";
    assert_eq!(check(forgotten), ["memory has no cost"]);
    assert_eq!(check("Irq => Cost::Free, _ => Cost::Absent,"), ["`_` hides what is absent"]);
    assert_eq!(check("Memory if small => Cost::Absent, Memory => Cost::Free,"), [""; 0]);
}
