# Turns what summarise.jq made into Markdown.
def figure:
  if . == null then ""
  elif . >= 1e5 then "\(. / 1e4 | round / 100) M"
  elif . >= 100 then round | tostring
  elif . >= 10 then . * 10 | round / 10 | tostring
  else . * 100 | round / 100 | tostring end;

# A list of rows, the heading first. The first $labels columns are text, and the rest figures.
def table($labels):
  (transpose | map([(map(length) | max), 3] | max)) as $widths
  | def line: "| " + (to_entries | map((" " * ($widths[.key] - (.value | length)) // "") as $pad
                      | if .key < $labels then .value + $pad else $pad + .value end) | join(" | ")) + " |";
  (.[0] | line),
  ($widths | to_entries | map("-" * (.value - 1) + if .key < $labels then "-" else ":" end) | line),
  (.[1:][] | line), "";

def titles: {
  latency: "Ping-pong, back to back", paced: "Ping-pong at 500 Hz",
  loaded: "Ping-pong at 1 kHz, beside 1 Gb/s of 1 MiB samples and 10 joins a second",
  throughput: "Samples a second", frames: "One best-effort sample a frame", bulk: "1 MiB samples",
  loans: "Ping-pong in place", guest: "A shared port's owner and its guest, at 500 Hz",
  default_latency: "Default settings: ping-pong", default_paced: "Default settings: 500 Hz",
  default_ahead: "500 Hz, with wake_ahead at 10", default_throughput: "Default settings: samples a second",
  cxx_latency: "C++ with default settings: ping-pong", cxx_throughput: "C++ with default settings: samples a second",
  default_start: "Default settings: from start to the first sample",
  default_memory: "Default settings: resident memory", idle: "An idle process",
  fan_out: "A write's cost with many readers", discovery: "Time to discover endpoints",
  discovery_memory: "Memory to discover endpoints",
  nodes: "Many processes with 20 topics each: time until all match",
  nodes_idle: "Many processes with 20 topics each: idle CPU, in all",
  nodes_memory: "Many processes with 20 topics each: resident memory of each",
  sweep_latency: "Ping-pong by size", sweep_rate: "Rate by size"};

def extras: [["p99", "p99_us"], ["p99.9", "p999_us"], ["Max", "max_us"], ["Cores", "cores"],
             ["Wake-ups", "wake_ups"], ["Load, Mb/s", "load_mbit_per_s"], ["Host stalls a second", "host_stalls_per_s"]];

def trouble:
  [(select(.lost > 0) | "lost \(.lost)"),
   (select(.failed > 0) | "failed in \(.failed) of \(.failed + (.rounds | length))")] | join(", ");

def faults($heading; $of_bora):
  map(select((.program | IN("bora", "default", "cxx")) == $of_bora and .faults != [])) | select(length > 0)
  | "## \($heading)", "",
    (.[] | "- \(titles[.measure]), \(.program) on \(.wire), \(.setting): \(.faults | join("; "))"), "";

def section:
  . as $rows | (extras | map(select(.[1] as $key | $rows | any(.[$key])))) as $extras
  | any(.lost + .failed > 0) as $troubled
  | [["Program", "Wire", "Setting", "Median, \(.[0].unit)", "Range"]
     + [select($troubled) | "Trouble"] + ($extras | map(.[0]))]
    + map(. as $row | [.program, .wire, .setting, (.value | figure),
                       (.rounds | if . == [] then "" else "\(min | figure) to \(max | figure)" end)]
                      + [select($troubled) | trouble]
                      + ($extras | map($row[.[1]] | figure)))
  | table(3);

"# Bora, its floors and its peers", "",
"\(.machine). Cyclone DDS \(.cyclone), Fast DDS \(.fastdds), and iceoryx \(.iceoryx). \(.wires)",
"Each figure is the median of its rounds. Latency is half the round trip. Cores counts both ends.", "",
(.results | faults("BORA FAILED"; true), faults("Peers and floors that failed or lost samples"; false)),
"## Targets", "",
"Bora's median round is held against the best round of its floor or peer, which needs 3 sound rounds.", "",
([["Ratio", "Measured", "Target", ""]]
 + (.ratios | map([.name, (.value | figure), .target, .verdict])) | table(1)),
(.results as $results | titles | to_entries[] | .key as $measure
 | ($results | map(select(.measure == $measure)) | select(length > 0)) as $rows
 | "## \(.value)", "",
   (select($measure | IN("latency", "paced", "loaded", "sweep_latency", "sweep_rate"))
    | "![\(.value)](\($measure).svg)", ""),
   ($rows | section))
