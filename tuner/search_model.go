package tuner

import "github.com/surtune/surtune/internal/models/gp"

// searchModel is the model behind one step at fixed inputs.
type searchModel struct {
	*model
	trials  []*Trial
	targets []float64 // what the search minimises, for each trial
	// rate is the change of a target per unit of loss near the best setting. It is 0 for a blend of objectives.
	rate      float64
	inflation float64 // the factor by which the search widens the spread
}

// fitSearchModel fits one of three models, at random, so that no one belief can trap
// the search. The usual one heeds other histories and weighs each knob by its
// effect so far. The second leaves out those histories, which may mislead. The third
// also weighs all knobs about alike, since one that did nothing among the settings
// tried may open a better region. That is a vain hope if the knobs are many.
func (s *searchState) fitSearchModel() *searchModel {
	const isotropicChance, withoutTransferFrom = 0.7, 6
	m := &searchModel{trials: thin(s.scale, s.here, maxModelled)}
	m.targets, m.rate = s.targets(m.trials)

	usual, inflation := s.space.searchPrior()
	isotropic := prior{scales: gp.Prior{Median: 1.2, Width: 0.3}}
	m.inflation = inflation
	s.usual.loss.prior, s.noTransfer.loss.prior, s.isotropic.loss.prior = usual, usual, isotropic
	mem, sourceModels := &s.usual, s.transfer.sourceModels
	isotropicFrom := 12
	if len(sourceModels) > 0 {
		isotropicFrom = 30 // until then, other histories know more about other regions
	}
	switch draw := s.rng.Float64(); {
	case len(m.trials) >= isotropicFrom && draw < isotropicChance && !s.space.manyKnobs():
		mem, sourceModels = &s.isotropic, nil
	case len(sourceModels) > 0 && len(m.trials) >= withoutTransferFrom && draw < 0.5:
		mem, sourceModels = &s.noTransfer, nil
	}

	m.model = fitModel(&s.space, m.trials, m.targets, sourceModels, mem, s.finished)
	m.assume(s.pending)
	return m
}

// targets gives the values that the search minimises, and their change per unit of loss.
func (s *searchState) targets(trials []*Trial) (targets []float64, rate float64) {
	switch {
	case s.space.objectives() > 1:
		return scalarize(&s.space, trials, s.rng), 0
	case s.space.manyKnobs():
		// Even slow trials must show the way down, so their differences are kept.
		return lossesOf(s.scale, trials), 1
	}
	targets, w := speedsOf(s.scale, trials)
	return targets, w.rate
}
