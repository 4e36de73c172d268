/-- The states in play can be laid in some row. -/
theorem in_some_row {S} {g : Game S} {I} (A : Absorbing g I) : ∃ high place index, InRow g I 0 high place index := by
  classical
  have ⟨L, listed⟩ := A.finite
  have key (K : List S) : ∃ (high : Int) (place : Int → S) (index : S → Int), -1 ≤ high ∧
      (∀ s ∈ K, Playing g I s → (0 ≤ index s ∧ index s ≤ high) ∧ place (index s) = s) ∧
      ∀ i, 0 ≤ i ∧ i ≤ high → Playing g I (place i) ∧ index (place i) = i ∧ place i ∈ K := by
    induction K with
    | nil => exact ⟨-1, fun _ => g.start, fun _ => 0, by omega, nofun, fun _ _ => by omega⟩
    | cons a K ih =>
      have ⟨high, place, index, h, p, q⟩ := ih
      clear ih listed
      by_cases new : Playing g I a ∧ a ∉ K
      · exact ⟨high + 1, fun i => if i = high + 1 then a else place i, fun s => if s = a then high + 1 else index s,
          by omega, fun s => by have := p s; clear p q; grind, fun i => by have := q i; clear p q; grind⟩
      · exact ⟨high, place, index, h, fun s => by have := p s; clear p q; grind, fun i => by have := q i; clear p q; grind⟩
  have ⟨high, place, index, _, p, q⟩ := key L
  exact ⟨high, place, index, fun s h => p s (listed s h) h, fun i h => ⟨(q i h).1, (q i h).2.1⟩⟩

/-- Over the states in play, `f` adds up to `x`. -/
structure AddsUp {S} (g : Game S) (I : S → Prop) (f : S → Rat) (x : Rat) : Prop where
  along : ∀ {high place index}, InRow g I 0 high place index → sumOver 0 high (fun i => f (place i)) = x

theorem adds_zero {S} {g : Game S} {I} : AddsUp g I (fun _ => 0) 0 := ⟨fun _ => sum_zero fun _ _ => rfl⟩

theorem adds_two {S} {g : Game S} {I f k x y} (a : AddsUp g I f x) (b : AddsUp g I k y) :
    AddsUp g I (fun s => f s + k s) (x + y) := ⟨fun R => sum_of_two (a.along R) (b.along R)⟩

theorem adds_congr {S} {g : Game S} {I f k x y} (a : AddsUp g I k x) (e : ∀ s, Playing g I s → f s = k s) (l : x = y) :
    AddsUp g I f y := ⟨fun R => (sum_congr fun i h => e _ (R.playing i h).1).trans ((a.along R).trans l)⟩

/-- Conditions on the fields of states: that two are the same, and that the game is over. -/
structure Fields {S} (g : Game S) (Same : S → S → Prop) (Over : S → Prop) : Prop where
  same : ∀ a b, Same a b ↔ a = b
  over : ∀ s, g.over s = false ↔ ¬ Over s

theorem adds_at {S} {g : Game S} {I Same Over} (F : Fields g Same Over) (a : S) (c : Rat)
    [∀ s, Decidable (Same s a)] [Decidable (I a ∧ ¬ Over a)] :
    AddsUp g I (fun s => if Same s a then c else 0) (if I a ∧ ¬ Over a then c else 0) := ⟨fun {_ place index} R => by
  split
  next h =>
    have ⟨p, e⟩ := R.listed a ⟨h.1, (F.over a).mpr h.2⟩
    rw [sum_single (index a) p fun i h ne => if_neg fun s => ne ((R.playing i h).2.symm.trans (congrArg index ((F.same ..).mp s)))]
    exact if_pos ((F.same ..).mpr e)
  next h =>
    refine sum_zero fun i r => if_neg fun s => h ?_
    have p : Playing g I a := (F.same ..).mp s ▸ (R.playing i r).1
    exact ⟨p.1, (F.over a).mp p.2⟩⟩

/-- What a move brings to a state, when it can come from `a` alone. -/
theorem adds_source {S} {g : Game S} {I Same Over} (F : Fields g Same Over) (a : S) (c v : S → Rat) (P : S → Prop)
    [∀ s, Decidable (P s)] [Decidable (I a ∧ ¬ Over a)] (h : ∀ s, Playing g I s → (¬ P s ∨ Same s a) ∨ c s = 0) :
    AddsUp g I (fun s => c s * (v s * if P s then 1 else 0))
      (if I a ∧ ¬ Over a then c a * (v a * if P a then 1 else 0) else 0) := by
  have (s : S) := Classical.propDecidable (Same s a)
  refine adds_congr (adds_at F a _) (fun s p => ?_) rfl
  by_cases e : Same s a
  · rw [if_pos e, (F.same ..).mp e]
  · obtain (z | z) | z := h s p
    · simp [z, e]
    · exact absurd z e
    · simp [z, e]

theorem adds_along {S} {g : Game S} {I Same Over} (F : Fields g Same Over) (low high : Int) (place : Int → S)
    (index : S → Int) (t : Int → Rat) [∀ a b, Decidable (Same a b)] [∀ s, Decidable (I s ∧ ¬ Over s)]
    (numbered : ∀ i, index (place i) = i)
    (outside : ∀ i, low ≤ i ∧ i ≤ high → (if I (place i) ∧ ¬ Over (place i) then t i else 0) = t i) :
    AddsUp g I (fun s => if (low ≤ index s ∧ index s ≤ high) ∧ Same s (place (index s)) then t (index s) else 0)
      (sumOver low high t) := by
  refine adds_congr (k := fun s => sumOver low high fun i => if Same s (place i) then t i else 0)
    ⟨fun R => (sum_swap ..).trans (sum_congr fun i h => ((adds_at F (place i) (t i)).along R).trans (outside i h))⟩
    (fun s _ => Eq.symm ?_) rfl
  have only (i) (h : Same s (place i)) : index s = i := (F.same ..).mp h ▸ numbered i
  split
  next h => rw [sum_single (index s) h.1 fun i _ ne => if_neg fun e => ne (only i e).symm, if_pos h.2]
  next h => exact sum_zero fun i r => if_neg fun e => h (by rw [only i e]; exact ⟨r, e⟩)

/-- `limit_by_visits`, for states that no one variable numbers. -/
theorem limit_by_lattice {S} {g : Game S} {I f z Same Over x} {gain : S → Move S → Rat} (A : Absorbing g I)
    (o : Obeys g I (expected g f) (fun s => average (g.moves s) (gain s)) z) (F : Fields g Same Over)
    (v last : S → Rat) (s : S) [∀ a b, Decidable (Same a b)] [Decidable (Over s)]
    (i : I s) (ended : ∀ s, I s → g.over s = true → z s = last s)
    (balance : ¬ Over s → ∀ a, Playing g I a → AddsUp g I
      (fun r => average (g.moves r) fun m => v r * if Same m.to a then 1 else 0) (v a - if Same s a then 1 else 0))
    (total : ¬ Over s → AddsUp g I (fun r => v r * (average (g.moves r) (fun m => gain r m + last m.to) - last r)) x) :
    Limit g s f (last s + if Over s then 0 else x) := by
  split
  next h =>
    have e : g.over s = true := by simpa using mt (F.over s).mp (not_not_intro h)
    exact tends_congr (tends_const (z s)) (fun t => (o.ended t s i e).symm) (by rw [ended s i e, Rat.add_zero])
  next h =>
    have ⟨high, place, index, R⟩ := in_some_row A
    rw [← (total h).along R]
    refine limit_by_visits A o R (fun i => v (place i)) last i ended fun j r => ?_
    have ⟨p, e⟩ := R.playing j r
    have arrives (a) (i : I a) : arrivesAt g index j a = if Same a (place j) then 1 else 0 := by
      refine ite_congr (propext ⟨fun ⟨o, e⟩ => ?_, fun q => ?_⟩) (fun _ => rfl) fun _ => rfl
      · exact (F.same ..).mpr (e ▸ (R.listed a ⟨i, o⟩).2.symm)
      · exact (F.same ..).mp q ▸ ⟨p.2, e⟩
    rw [arrives s i, ← Rat.sub_add_cancel (a := v (place j)), ← (balance h _ p).along R, Rat.add_comm]
    refine congrArg (· + _) (sum_congr fun k r => ?_)
    have c := A.closed _ (R.playing k r).1
    exact Rat.le_antisymm
      (average_le fun m hm => ⟨(c m hm).1, (c m hm).2.imp id fun i => arrives _ i ▸ Rat.le_refl⟩)
      (average_le fun m hm => ⟨(c m hm).1, (c m hm).2.imp id fun i => arrives _ i ▸ Rat.le_refl⟩)
