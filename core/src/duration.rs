//! Lengths of time as people write them.

const UNITS: [(&str, f64); 5] = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];

/// The seconds in `30`, `0.5s`, `500ms`, `10m` or `1h`. The caller checks the range.
pub fn parse_seconds(text: &str) -> Option<f64> {
    // Each new lock reads distlock.ttl.
    if let Ok(whole) = text.parse::<u32>() {
        return Some(whole.into());
    }
    let text = text.trim().to_ascii_lowercase();
    UNITS
        .iter()
        .find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds))
}
