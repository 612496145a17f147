# Prints what summarise.jq made.
def pad($width): . + " " * ([$width - length, 1] | max);
def figure: (if . >= 1000 then round else . * 100 | round / 100 end) | tostring;
def row: (.[0] | pad(12)) + (.[1] | pad(8)) + (.[2] | pad(30)) + (.[3] | pad(20)) + .[4];

"\(.machine); Cyclone DDS \(.cyclone)",
"Latency is the median of half the round trip; paced is the same at 500 Hz. af_xdp and udp use veth.",
"",
(["Measure", "Wire", "Program", "Median", "Range"] | row),
(.results[] | [.measure, .wire, "\(.program) \(.setting)", "\(.median | figure) \(.unit)",
               "\(.rounds | min | figure) to \(.rounds | max | figure)"] | row),
"",
(.ratios[] | (.name | pad(46)) + (.value | figure | pad(8))
             + "\(.target): \(if .met then "met" else "missed" end)")
