# Least squares of log(contact) on log(conc), from a CSV table.
BEGIN { FS = "," }
NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
{
	x = log($column["conc"]); y = log($column["contact"])
	n++; sx += x; sy += y; sxx += x * x; sxy += x * y
}
END {
	if (n * sxx - sx * sx < 1e-12) { print "error: the table needs two different concentrations"; exit 1 }
	slope = (n * sxy - sx * sy) / (n * sxx - sx * sx)
	print "amplitude", exp((sy - slope * sx) / n)
	print "exponent", slope
}
