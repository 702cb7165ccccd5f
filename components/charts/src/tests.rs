//! Whole charts, judged by their pixels.

use crate::canvas::{self, MAX_PNG_BYTES};
use crate::chart::{Chart, Colours, Kind, Series};
use crate::render::render;

const KINDS: [Kind; 5] = [Kind::Line, Kind::Bar, Kind::Scatter, Kind::Histogram, Kind::Pie];

fn series(values: &[f64]) -> Series {
    Series { values: values.iter().copied().map(Some).collect(), ..Series::default() }
}

/// The least size, which is the quickest to draw and the hardest to lay out.
fn chart(kind: Kind, values: &[f64]) -> Chart {
    Chart { kind, series: vec![series(values)], width: Some(400), height: Some(300), ..Chart::default() }
}

fn pixels(chart: &Chart) -> Vec<[u8; 3]> {
    let png = render(chart).unwrap().to_png().unwrap();
    assert!(png.len() <= MAX_PNG_BYTES);
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

fn area_of(pixels: &[[u8; 3]], series: usize) -> f64 {
    let near = |pixel: &&[u8; 3]| pixel.iter().zip(canvas::colour(series)).all(|(a, b)| a.abs_diff(b) < 36);
    pixels.iter().filter(near).count() as f64
}

fn refusal(chart: &Chart) -> String {
    render(chart).err().expect("it is refused").message().to_owned()
}

#[test]
fn bars_and_slices_are_in_proportion_to_their_values() {
    let bars = Chart { series: vec![series(&[10.0]), series(&[-30.0])], ..chart(Kind::Bar, &[]) };
    let stack = Chart { stacked: true, horizontal: Some(true), ..bars.clone() };
    for chart in [bars, stack, chart(Kind::Pie, &[1.0, 3.0])] {
        let pixels = pixels(&chart);
        let ratio = area_of(&pixels, 1) / area_of(&pixels, 0);
        assert!((2.8..3.2).contains(&ratio), "{:?}: {ratio}", chart.kind);
    }
}

fn coloured(kind: Kind, colours: &[&str]) -> Chart {
    let color = Some(Colours::Each(colours.iter().map(|colour| colour.to_string()).collect()));
    Chart { series: vec![Series { color, name: Some("Sales".into()), ..series(&[1.0, 3.0]) }], ..chart(kind, &[]) }
}

#[test]
fn a_series_and_its_legend_take_the_colour_given() {
    let count = |pixels: &[[u8; 3]], colour: [u8; 3]| pixels.iter().filter(|pixel| **pixel == colour).count();
    for kind in [Kind::Line, Kind::Bar, Kind::Scatter, Kind::Histogram] {
        let pixels = pixels(&coloured(kind, &["Red"]));
        let reddish = pixels.iter().filter(|[red, green, _]| *red == 255 && *green < 128).count();
        assert!(reddish > 12 * 12 && area_of(&pixels, 0) == 0.0, "{kind:?}");
    }
    for kind in [Kind::Bar, Kind::Pie] {
        let pixels = pixels(&coloured(kind, &["#f00", "rgb(0, 0, 255)"]));
        let ratio = count(&pixels, [0, 0, 255]) as f64 / count(&pixels, [255, 0, 0]) as f64;
        assert!((2.7..3.2).contains(&ratio), "{kind:?}: {ratio}");
    }
}

#[test]
fn colours_that_cannot_be_drawn_are_refused() {
    assert!(refusal(&coloured(Kind::Bar, &["reddish"])).contains("CSS colour"));
    assert!(refusal(&coloured(Kind::Pie, &["red"])).contains("2 values but 1 in `color`"));
    assert!(refusal(&coloured(Kind::Line, &["red", "blue"])).contains("one `color`"));
}

#[test]
fn awkward_values_are_visible_in_every_kind() {
    let cases: [&[f64]; 6] =
        [&[5.0], &[0.25; 3], &[1e-300, 1e300], &[1e15, 1e15 + 1.0], &[3e-9, 4e-9], &[-1e300, 1e300, -4.0]];
    for (kind, values) in KINDS.into_iter().flat_map(|kind| cases.map(|values| (kind, values))) {
        let positive = values[0] > 0.0;
        for log_scale in [false, true] {
            if (positive || !log_scale) && (kind != Kind::Pie || (positive && !log_scale)) {
                let pixels = pixels(&Chart { log_scale, ..chart(kind, values) });
                assert!(area_of(&pixels, 0) > 20.0, "{kind:?} of {values:?}, log {log_scale}");
            }
        }
    }
}

#[test]
fn long_text_stays_inside_the_picture() {
    let long = |index: usize| format!("{index} {}", "Wide words and more ".repeat(9));
    for kind in KINDS {
        let named = |index| Series { name: Some(long(index)), ..series(&[1.0, 2.0, 3.0, 4.0]) };
        let pixels = pixels(&Chart {
            series: (0..if kind == Kind::Pie { 1 } else { 20 }).map(named).collect(),
            labels: (0..if kind == Kind::Histogram { 0 } else { 4 }).map(long).collect(),
            title: long(0),
            x_label: long(1),
            y_label: long(2),
            ..chart(kind, &[])
        });
        let on_edge = |at: usize| matches!(at % 400, 0 | 399) || matches!(at / 400, 0 | 299);
        assert!(pixels.iter().enumerate().all(|(at, pixel)| !on_edge(at) || *pixel == [255; 3]), "{kind:?}");
    }
}

#[test]
fn a_null_leaves_a_gap_in_a_line() {
    let whole = chart(Kind::Line, &[1.0, 2.0, 3.0, 4.0, 5.0]);
    let mut broken = whole.clone();
    broken.series[0].values[2] = None;
    let share = area_of(&pixels(&broken), 0) / area_of(&pixels(&whole), 0);
    assert!((0.45..0.7).contains(&share), "{share}");
}

#[test]
fn what_the_picture_cannot_show_is_noted() {
    let notes = |chart: Chart| render(&chart).unwrap().into_notes().join(" ");
    assert_eq!(notes(Chart { title: "Größe, Цена, €, 北京, 서울, قطر".into(), ..chart(Kind::Bar, &[1.0]) }), "");
    assert!(notes(Chart { title: "कख".into(), ..chart(Kind::Bar, &[1.0]) }).contains("cannot show कख"));
    assert!(notes(chart(Kind::Bar, &[3.0, 12_000.0, 4.2e9])).contains("`log_scale` would show them"));
    let labels = (0..100).map(|index| format!("Customer {index}")).collect();
    assert!(notes(Chart { labels, ..chart(Kind::Bar, &[1.0; 100]) }).contains("of the 100 labels fit"));
}

#[test]
fn chinese_characters_are_drawn_and_not_boxes() {
    let titled = |title: &str| pixels(&Chart { title: title.into(), ..chart(Kind::Bar, &[1.0]) });
    assert!(titled("北京") != titled("上海"));
}

#[test]
fn a_request_that_would_mislead_is_refused_with_the_fix() {
    let with_x = |x: Vec<_>| vec![Series { x: Some(x), ..series(&[1.0, 2.0]) }];
    let cases = [
        (Chart { labels: vec!["a".into()], ..chart(Kind::Bar, &[1.0, 2.0]) }, "2 values but there are 1 labels"),
        (Chart { series: with_x(vec![Some(1.0)]), ..chart(Kind::Line, &[]) }, "2 values but 1 in `x`"),
        (Chart { series: with_x(vec![None; 2]), ..chart(Kind::Line, &[]) }, "`x` holds no numbers"),
        (Chart { series: with_x(vec![None; 2]), ..chart(Kind::Bar, &[]) }, "A bar chart has no `x`"),
        (Chart { log_scale: true, ..chart(Kind::Line, &[1.0, 0.0]) }, "holds 0, which a `log_scale` cannot show"),
        (Chart { stacked: true, ..chart(Kind::Line, &[1.0]) }, "A line chart has no `stacked`"),
        (chart(Kind::Pie, &[1.0, -2.0]), "negative value -2"),
        (chart(Kind::Pie, &[0.0]), "add up to zero"),
        (chart(Kind::Line, &[]), "nothing to draw"),
        (chart(Kind::Line, &[f64::MAX]), "Use a larger unit"),
        (chart(Kind::Bar, &[1.0; 2001]), "the limit is 2000"),
    ];
    for (chart, expected) in cases {
        assert!(refusal(&chart).contains(expected), "{}", refusal(&chart));
    }
}
