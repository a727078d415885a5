package spec

import (
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/scheduler"
)

// DeviceKnob names the knob that says what kind of processor a run uses.
const DeviceKnob = "device"

func isGPU(device string) bool {
	return slices.Contains([]string{"gpu", "cuda", "hip", "rocm"}, strings.ToLower(device))
}

// Devices lists the values of the `device` knob, or nil if there is no such list of names.
func (s *Spec) Devices() []string {
	if k := s.Knob(DeviceKnob); k != nil && k.Shape == List && !k.Numeric() {
		return k.choiceTexts()
	}
	return nil
}

// Among gives a copy of the spec whose tuning chooses only among these values of
// the `device` knob. With none, it chooses among all. The app's identity stays.
func (s *Spec) Among(devices []string) *Spec {
	all := s.Devices()
	kept := slices.DeleteFunc(slices.Clone(all), func(d string) bool { return !slices.Contains(devices, d) })
	if len(kept) == 0 || len(kept) == len(all) {
		kept = nil
	}
	if slices.Equal(kept, s.among) {
		return s
	}
	changed := *s
	changed.among = kept
	return &changed
}

// Narrowed gives the devices that Among has left, or nil if all are.
func (s *Spec) Narrowed() []string { return s.among }

// Typical completes inputs with their defaults, or else with some allowed value.
func (s *Spec) Typical(inputs record.Values) record.Values {
	complete := record.Values{}
	for _, v := range s.Inputs {
		value, given := inputs[v.Name]
		switch {
		case given:
		case v.Default != nil:
			value = *v.Default
		case v.Shape == List:
			value = v.Choices[0]
		default:
			value = record.Number(v.Min)
		}
		complete[v.Name] = value
	}
	return complete
}

// DevicesOn lists the values of the `device` knob for which one of the offers has
// the GPUs. Inputs that are absent, and the other knobs, take their defaults.
func (s *Spec) DevicesOn(inputs record.Values, offers ...scheduler.Offer) []string {
	complete := s.Typical(inputs)
	var devices []string
	for i, device := range s.Devices() {
		// A setting that cannot be evaluated asks for nothing here; its run will say why.
		var need scheduler.Need
		if at, err := s.At(complete, record.Values{DeviceKnob: s.Knob(DeviceKnob).Choices[i]}); err == nil {
			need, _ = s.Need(at)
		}
		if need.GPUs == 0 || slices.ContainsFunc(offers, func(o scheduler.Offer) bool {
			return float64(len(Suitable(o, need))) >= need.GPUs
		}) {
			devices = append(devices, device)
		}
	}
	return devices
}

// Suitable lists the IDs of an offer's healthy devices of the model that is needed.
func Suitable(offer scheduler.Offer, need scheduler.Need) (ids []string) {
	for _, d := range offer.Devices {
		if d.Fault == "" && d.Is(need.GPUModel) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}
