# Turns what summarise.jq made into a gnuplot script, which writes MEASURE.svg for each plot.
def name: "\({bora: "Bora", floor: "Floor", cyclone: "Cyclone DDS", fastdds: "Fast DDS"}[.program]), \(.wire)";

def style:
  "linecolor rgb '\({bora: "#1565c0", floor: "#757575", cyclone: "#e65100", fastdds: "#2e7d32"}[.program])'"
  + " dashtype \(if .program == "floor" then 2 else 1 end)"
  + " pointtype \({memif: 7, shm: 9, af_xdp: 5, nic: 5, udp: 4, loopback: 6, sharing: 8}[.wire])";

# A list of {name, style, points}.
def plot($measure; $settings):
  select(length > 0)
  | "reset", "set output '\($measure).svg'", "set grid linecolor rgb '#dddddd' dashtype 1",
    "set key outside right top reverse Left", "set logscale xy", $settings,
    "plot " + (map("'-' with linespoints \(.style) pointsize 0.7 linewidth 1.5 title '\(.name)'") | join(", ")),
    (.[] | (.points[] | @tsv), "e");

# Each contestant in its best placement, as far as its samples reach.
def percentiles($measure; $title):
  map(select(.measure == $measure)) | group_by([.program, .wire])
  | map(min_by(if $measure == "loaded" then .p99_us else .value end) | . as $row
        | {name: name, style: style,
           points: [[2, .p50_us], [10, .p90_us], [100, .p99_us], [1000, .p999_us], [10000, .p9999_us]]
                   | map(select(.[0] * 2 <= $row.count))})
  | plot($measure; "set title '\($title)'; set xlabel 'Percentile'; set ylabel 'Half the round trip, µs'
set xtics ('50' 2, '90' 10, '99' 100, '99.9' 1000, '99.99' 10000)");

def by_size($measure; $title; $axis; best):
  map(select(.measure == $measure) | .size = (.setting | split(",")[0] | tonumber))
  | group_by([.program, .wire])
  | map((.[0] | {name: name, style: style}) + {points: group_by(.size) | map([.[0].size, (map(.value) | best)])})
  | plot($measure; "set title '\($title)'; set xlabel 'Sample size'; set ylabel '\($axis)'
set xtics ('64 B' 64, '512 B' 512, '4 KiB' 4096, '32 KiB' 32768, '256 KiB' 262144, '1 MiB' 1048576)
set xrange [48:1400000]");

"set encoding utf8", "set terminal svg size 820,440 font 'sans-serif,12' background 'white' noenhanced",
(.results | map(select(.value))
 | percentiles("latency"; "Ping-pong, back to back"),
   percentiles("paced"; "Ping-pong at 500 Hz"),
   percentiles("loaded"; "Ping-pong at 1 kHz, under load"),
   by_size("sweep_latency"; "Ping-pong by size"; "Half the round trip, µs"; min),
   by_size("sweep_rate"; "Rate by size"; "Gb/s"; max))
