/-- The states in play are `place low`, ..., `place high`, and `index` tells which is which. -/
structure InRow {S} (g : Game S) (I : S → Prop) (low high : Int) (place : Int → S) (index : S → Int) : Prop where
  listed : ∀ s, Playing g I s → (low ≤ index s ∧ index s ≤ high) ∧ place (index s) = s
  playing : ∀ i, low ≤ i ∧ i ≤ high → Playing g I (place i) ∧ index (place i) = i

/-- One of the few terms of a sum that may not be 0 is taken out. -/
theorem sum_source {low high : Int} {f : Int → Rat} (j : Int) {y : Rat}
    (rest : sumOver low high (fun i => if i = j then 0 else f i) = y) :
    sumOver low high f = (if low ≤ j ∧ j ≤ high then f j else 0) + y := by
  rw [sum_congr (k := fun i => (if i = j then f i else 0) + if i = j then 0 else f i) fun i _ => by
    split <;> simp [Rat.add_zero, Rat.zero_add], sum_add, rest]
  congr 1; split
  · rw [sum_single j ‹_› fun i _ ne => if_neg ne, if_pos rfl]
  · exact sum_zero fun i _ => if_neg (by omega)

theorem sum_of_two {low high : Int} {f k : Int → Rat} {x y : Rat} (a : sumOver low high f = x) (b : sumOver low high k = y) :
    sumOver low high (fun i => f i + k i) = x + y := a ▸ b ▸ sum_add ..

def arrivesAt {S} (g : Game S) (index : S → Int) (j : Int) (s : S) : Rat := if g.over s = false ∧ index s = j then 1 else 0

theorem by_arrivals {S} {g : Game S} {index j s low high x y} {v : Int → Rat} {ms : Int → List (Move S)}
    (P : S → Prop) [∀ s, Decidable (P s)] (e : ∀ s, g.over s = decide (P s))
    (inflow : sumOver low high (fun i => average (ms i) fun m => v i * if ¬ P m.to ∧ index m.to = j then 1 else 0) = x)
    (h : (if ¬ P s ∧ index s = j then 1 else 0) + x = y) :
    arrivesAt g index j s + sumOver low high (fun i => average (ms i) fun m => v i * arrivesAt g index j m.to) = y := by
  simp only [arrivesAt, e, decide_eq_false_iff_not, inflow, h]

theorem spread {S} {g : Game S} {I low high place index} (R : InRow g I low high place index) {φ : S → Rat}
    (ended : ∀ s, I s → g.over s = true → φ s = 0) {s} (i : I s) :
    sumOver low high (fun j => φ (place j) * arrivesAt g index j s) = φ s := by
  cases o : g.over s
  · have ⟨a, b⟩ := R.listed s ⟨i, o⟩
    rw [sum_single (index s) a fun j _ ne => by simp [arrivesAt, Ne.symm ne]]; simp [arrivesAt, o, b]
  · rw [ended s i o]; exact sum_zero fun _ _ => by simp [arrivesAt, o]

theorem average_spread {S} {g : Game S} {I low high place index} (R : InRow g I low high place index) {φ : S → Rat}
    (ended : ∀ s, I s → g.over s = true → φ s = 0) (ms : List (Move S))
    (closed : ∀ m ∈ ms, 0 ≤ m.chance ∧ (m.chance = 0 ∨ I m.to)) :
    sumOver low high (fun j => φ (place j) * average ms fun m => arrivesAt g index j m.to) = average ms fun m => φ m.to := by
  induction ms with
  | nil => exact sum_zero fun _ _ => Rat.mul_zero _
  | cons m ms ih =>
    simp only [average_cons rfl, Rat.mul_add, mul_left_comm _ m.chance]
    rw [sum_linear, ih fun x hx => closed x (.tail _ hx)]
    obtain z | i := (closed m (.head _)).2
    · simp [z]
    · rw [spread R ended i]

/-- Visits that balance give the value at the start of any function that is 0 at the end. -/
theorem by_balance {S} {g : Game S} {I low high place index} (A : Absorbing g I) (R : InRow g I low high place index)
    {v : Int → Rat} {s} (i : I s) (balance : ∀ j, low ≤ j ∧ j ≤ high → arrivesAt g index j s +
      sumOver low high (fun i => average (g.moves (place i)) fun m => v i * arrivesAt g index j m.to) = v j)
    {φ : S → Rat} (ended : ∀ s, I s → g.over s = true → φ s = 0) :
    sumOver low high (fun i => v i * (φ (place i) - average (g.moves (place i)) fun m => φ m.to)) = φ s := by
  have key : sumOver low high (fun j => v j * φ (place j)) =
      φ s + sumOver low high fun i => v i * average (g.moves (place i)) fun m => φ m.to := by
    rw [sum_congr fun j h => (Rat.mul_comm ..).trans (congrArg _ (balance j h).symm)]
    simp only [Rat.mul_add, sum_add, spread R ended i, average_scale]
    congr 1
    rw [sum_congr fun j _ => (sum_scaled (φ (place j)) _ ⟨rfl, rfl⟩ fun _ _ => rfl).symm, sum_swap]
    refine sum_congr fun k h => ?_
    rw [← average_spread R ended _ (A.closed _ (R.playing k h).1)]
    exact sum_scaled _ _ ⟨rfl, rfl⟩ fun _ _ => mul_left_comm ..
  rw [← Rat.add_sub_cancel (a := φ s), ← key, Rat.sub_eq_add_neg, Rat.add_comm, ← Rat.one_mul (sumOver _ _ fun i => v i * average _ _),
    ← Rat.neg_mul, ← sum_linear]
  exact sum_congr fun _ _ => by simp [Rat.sub_eq_add_neg, Rat.mul_add, Rat.mul_neg, Rat.neg_mul, Rat.add_comm]

theorem tends_sumOver {low high : Int} {u : Nat → Int → Rat} {x : Int → Rat}
    (h : ∀ i, low ≤ i ∧ i ≤ high → TendsTo (u · i) (x i)) : TendsTo (fun t => sumOver low high (u t)) (sumOver low high x) :=
  tends_sum (u := fun t (i : Nat) => u t (low + i)) _ fun _ m => h _ (by simp at m; omega)

theorem rearranged (a b c d e : Rat) : b - c - (b - a) + (d - e) = a - e - (c - d) := by grind

/-- The limit is the sum of the visits to each state times what a visit adds. `last` is `z` at the end. -/
theorem limit_by_visits {S} {g : Game S} {I f z low high place index} {gain : S → Move S → Rat} (A : Absorbing g I)
    (o : Obeys g I (expected g f) (fun s => average (g.moves s) (gain s)) z) (R : InRow g I low high place index)
    (v : Int → Rat) (last : S → Rat) {s} (i : I s) (ended : ∀ s, I s → g.over s = true → z s = last s)
    (balance : ∀ j, low ≤ j ∧ j ≤ high → arrivesAt g index j s +
      sumOver low high (fun i => average (g.moves (place i)) fun m => v i * arrivesAt g index j m.to) = v j) :
    Limit g s f (last s + sumOver low high fun i =>
      v i * (average (g.moves (place i)) (fun m => gain (place i) m + last m.to) - last (place i))) := by
  have later : Obeys g I (fun t => expected g f (t + 1)) _ z := ⟨fun t => o.ended _, fun s p => tends_later (o.playing s p)⟩
  have each (s) (p : Playing g I s) : TendsTo
      (fun t => expected g f t s - last s - average (g.moves s) fun m => expected g f t m.to - last m.to)
      (average (g.moves s) (fun m => gain s m + last m.to) - last s) :=
    tends_congr (tends_add (tends_sub (o.playing s p) (obeys_unique A later o p.1))
      (tends_const (average (g.moves s) (fun m => last m.to) - last s)))
      (fun t => by rw [average_sub]; exact rearranged ..)
      (by simp [average_add, Rat.sub_eq_add_neg, Rat.add_assoc, Rat.add_zero])
  refine tends_congr (tends_add (tends_const (last s))
    (tends_sumOver fun k h => tends_mul (tends_const (v k)) (each _ (R.playing k h).1))) (fun t => ?_) rfl
  rw [by_balance A R i balance (φ := fun s => expected g f t s - last s) fun s i e => by
    rw [o.ended t s i e, ended s i e, Rat.sub_self], Rat.add_comm, Rat.sub_add_cancel]
