package scheduler

import (
	"fmt"
	"testing"
)

func TestModelMatchesWholeWordsOfADevicesNameOrType(t *testing.T) {
	for name, c := range map[string]struct{ is, isNot []string }{
		"NVIDIA A100 80GB PCIe": {
			[]string{"", "a100", "a100_80gb", "A100 PCIe", "nvidia_a100_80gb_pcie", "ampere"},
			[]string{"a10", "a100_40gb", "a1000"},
		},
		"NVIDIA A100-SXM4-40GB":       {[]string{"a100_40gb", "a100-sxm", "a100-sxm4"}, []string{"a4", "a40"}},
		"NVIDIA A100 MIG 1g.10gb":     {[]string{"1g.10gb", "a100_1g.10gb"}, []string{"2g.10gb", "1g.1"}},
		"NVIDIA L40S":                 {[]string{"l40s"}, []string{"l4", "l40"}},
		"NVIDIA GH200 480GB":          {[]string{"gh200"}, []string{"h200", "h20", "80gb"}},
		"NVIDIA GeForce RTX 2080 Ti":  {[]string{"rtx2080ti", "rtx_2080_ti", "2080"}, []string{"rtx208"}},
		"AMD Instinct MI250X/MI250 X": {[]string{"mi250x"}, []string{"mi25"}},
	} {
		offer := Offer{Cores: []int{0}, Devices: []Device{{Model: name, Type: "ampere"}}}
		for want, models := range map[bool][]string{true: c.is, false: c.isNot} {
			for _, model := range models {
				if offer.Holds(Need{GPUs: 1, GPUModel: model}) != want {
					t.Errorf("%q is a %q: want %t", name, model, want)
				}
			}
		}
	}
}

func TestExclusiveGPUTakesOneShareAtATime(t *testing.T) {
	offer := Offer{Cores: []int{0, 1, 2, 3, 4, 5, 6, 7}, Devices: []Device{{ID: "0", Exclusive: true}, {ID: "1"}}}
	share := Need{GPUs: 0.25}
	if got := offer.Capacity(share); got != 5 {
		t.Errorf("it holds %d runs, want 5", got)
	}

	c := newClockwork(nil, offer)
	for i := range 8 {
		c.add(plain(fmt.Sprint(i), share, 10))
	}
	c.until(1)
	held := map[string]int{}
	for _, p := range c.started {
		held[p.Grant.Devices[0]]++
	}
	if held["0"] != 1 || held["1"] != 4 {
		t.Errorf("the devices hold %v", held)
	}

	c.until(11)
	if len(c.started) != 8 {
		t.Errorf("%d runs have started", len(c.started))
	}
}
