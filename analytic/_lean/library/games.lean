def average {S} (ms : List (Move S)) (f : Move S → Rat) : Rat := (ms.map fun m => m.chance * f m).sum

theorem average_nil {S} {f : Move S → Rat} : average [] f = 0 := rfl

theorem average_cons {S} {m : Move S} {ms f y} (h : average ms f = y) : average (m :: ms) f = m.chance * f m + y :=
  h ▸ rfl

theorem average_linear {S} (ms : List (Move S)) (f k : Move S → Rat) (a b : Rat) :
    average ms (fun m => a * f m + b * k m) = a * average ms f + b * average ms k := by
  induction ms with
  | nil => simp only [average_nil]; grind
  | cons m ms ih => simp only [average_cons rfl]; grind

theorem average_congr {S} {ms : List (Move S)} {f k : Move S → Rat} (h : ∀ m, f m = k m) :
    average ms f = average ms k := by rw [funext h]

theorem average_add {S} (ms : List (Move S)) (f k : Move S → Rat) :
    average ms (fun m => f m + k m) = average ms f + average ms k := by simpa using average_linear ms f k 1 1

theorem average_scale {S} (ms : List (Move S)) (f : Move S → Rat) (a : Rat) :
    average ms (fun m => a * f m) = a * average ms f := by simpa [Rat.add_zero] using average_linear ms f f a 0

theorem average_sub {S} (ms : List (Move S)) (f k : Move S → Rat) :
    average ms (fun m => f m - k m) = average ms f - average ms k := by
  simpa [Rat.neg_mul, Rat.sub_eq_add_neg] using average_linear ms f k 1 (-1)

theorem average_le {S} {ms : List (Move S)} {f k : Move S → Rat}
    (h : ∀ m ∈ ms, 0 ≤ m.chance ∧ (m.chance = 0 ∨ f m ≤ k m)) : average ms f ≤ average ms k := by
  induction ms with
  | nil => exact Rat.le_refl
  | cons m ms ih =>
    have rest := ih fun x hx => h x (by simp [hx])
    have first : m.chance * f m ≤ m.chance * k m := by
      obtain ⟨p, z | l⟩ := h m (by simp)
      · simp [z]
      · exact Rat.mul_le_mul_of_nonneg_left l p
    exact Rat.le_trans (Rat.add_le_add_right.mpr first) (Rat.add_le_add_left.mpr rest)

theorem average_term {S} {ms : List (Move S)} {f : Move S → Rat} (h : ∀ m ∈ ms, 0 ≤ m.chance * f m) :
    0 ≤ average ms f ∧ ∀ m ∈ ms, m.chance * f m ≤ average ms f := by
  induction ms with
  | nil => simp [average_nil]
  | cons m ms ih =>
    have ⟨a, b⟩ := ih fun x hx => h x (by simp [hx])
    have c := h m (by simp)
    simp only [average_cons rfl, List.forall_mem_cons]
    generalize m.chance * f m = z at *
    exact ⟨Rat.add_nonneg c a, by clear h ih b; grind, fun x hx => Rat.le_trans (b x hx) (by clear h ih b; grind)⟩

def Playing {S} (g : Game S) (I : S → Prop) (s : S) : Prop := I s ∧ g.over s = false

/-- The states in `I` make a finite Markov chain, in which some move always ends the game or lowers a rank. -/
structure Absorbing {S} (g : Game S) (I : S → Prop) : Prop where
  finite : ∃ L : List S, ∀ s, Playing g I s → s ∈ L
  closed : ∀ s, Playing g I s → ∀ m ∈ g.moves s, 0 ≤ m.chance ∧ (m.chance = 0 ∨ I m.to)
  whole : ∀ s, Playing g I s → average (g.moves s) (fun _ => 1) = 1
  ranked : ∃ rank : S → Rat, ∀ s, Playing g I s →
    ∃ m ∈ g.moves s, 0 < m.chance ∧ (g.over m.to = true ∨ rank m.to < rank s)

theorem falls_on_average {S} {g : Game S} {I : S → Prop} {ms : List (Move S)} {rank : S → Rat} {s : S}
    (closed : ∀ m ∈ ms, 0 ≤ m.chance ∧ (m.chance = 0 ∨ I m.to)) (whole : average ms (fun _ => 1) = 1)
    (falls : average ms (fun m => rank m.to) = rank s - 1) :
    ∃ m ∈ ms, 0 < m.chance ∧ (g.over m.to = true ∨ rank m.to < rank s) := by
  refine Classical.byContradiction fun none => ?_
  have := average_le (ms := ms) (f := fun _ => rank s * 1) (k := fun m => rank m.to) fun m hm => by
    have := (closed m hm).1
    have : ¬ (0 < m.chance ∧ rank m.to < rank s) := fun ⟨a, b⟩ => none ⟨m, hm, a, .inr b⟩
    clear none closed; grind
  rw [average_scale, whole, falls] at this
  clear none closed; grind

theorem average_const {S} {g : Game S} {I s} (A : Absorbing g I) (p : Playing g I s) (c : Rat) :
    average (g.moves s) (fun _ => c) = c := by simpa [A.whole s p] using average_scale (g.moves s) (fun _ => 1) c

theorem average_mono {S} {g : Game S} {I s} (A : Absorbing g I) (p : Playing g I s) {f k : S → Rat}
    (h : ∀ s, I s → f s ≤ k s) : average (g.moves s) (fun m => f m.to) ≤ average (g.moves s) (fun m => k m.to) :=
  average_le fun m hm => ⟨(A.closed s p m hm).1, (A.closed s p m hm).2.imp id (h _)⟩

theorem count_lt {α} {p q : α → Bool} {L : List α} (h : ∀ a, p a → q a) {b : α} (m : b ∈ L) (hq : q b) (hp : ¬ p b) :
    L.countP p < L.countP q := by
  induction L with
  | nil => simp at m
  | cons a L ih => have := List.countP_mono_left (l := L) fun a _ => h a; grind

/-- A weight that falls on average: it is 2 - x^d, where d counts the states of no higher rank and x is small. -/
theorem falling_weight {S} {g : Game S} {I} (A : Absorbing g I) : ∃ (w : S → Rat) (η : Rat), 0 < η ∧
    (∀ s, 1 ≤ w s ∧ w s ≤ 2) ∧ ∀ s, Playing g I s → average (g.moves s) (fun m => w m.to) ≤ w s - η := by
  have ⟨L, listed⟩ := A.finite
  have ⟨rank, ranked⟩ := A.ranked
  have ⟨N, hN⟩ := eventually_all (P := fun s (t : Nat) => ∃ m ∈ g.moves s, 0 < m.chance ∧ 2 ≤ t * m.chance ∧
      (g.over m.to = true ∨ rank m.to < rank s)) L listed fun s p =>
    let ⟨m, a, b, c⟩ := ranked s p
    eventually_both (eventually_multiple 2 b) (eventually_above 0) fun _ h _ => ⟨m, a, b, h, c⟩
  have big : (1 : Rat) ≤ (N + 1 : Nat) := by exact_mod_cast Nat.le_add_left 1 N
  have hN := hN (N + 1) (by omega)
  simp only at hN
  generalize ((N + 1 : Nat) : Rat) = n at big hN
  have n0 : 0 < n := by clear hN ranked; grind
  have x0 := Rat.inv_pos.mpr n0
  have one := Rat.inv_mul_cancel n (Rat.ne_of_gt n0)
  generalize n⁻¹ = x at x0 one
  have x1 : x ≤ 1 := by simpa [one] using Rat.mul_le_mul_of_nonneg_left big (Rat.le_of_lt x0)
  have pos (d : Nat) : 0 < x ^ d := Rat.pow_pos x0
  have anti {d e : Nat} (h : d ≤ e) : x ^ e ≤ x ^ d := by
    induction h with
    | refl => exact Rat.le_refl
    | @step e _ ih =>
      exact Rat.le_trans (by simpa [Rat.pow_succ] using Rat.mul_le_mul_of_nonneg_left x1 (Rat.le_of_lt (pos e))) ih
  let d (s : S) : Nat := if g.over s then 0 else L.countP fun r => rank r ≤ rank s
  refine ⟨fun s => 2 - x ^ d s, x ^ L.length, pos _, fun s => ?_, fun s p => ?_⟩
  · have (y : Rat) (_ : 0 < y) (_ : y ≤ 1) : 1 ≤ 2 - y ∧ 2 - y ≤ 2 := by clear hN ranked anti pos one; grind
    exact this _ (pos _) (by simpa using anti (Nat.zero_le (d s)))
  have ⟨m, hm, m0, often, lower⟩ := hN s p
  have less : d m.to + 1 ≤ d s := by
    simp only [d, p.2, Bool.false_eq_true, if_false]
    split
    · exact List.countP_pos_iff.mpr ⟨s, listed s p, by simp⟩
    · have l := lower.resolve_left ‹_›
      exact count_lt (fun a h => decide_eq_true (Rat.le_trans (of_decide_eq_true h) (Rat.le_of_lt l))) (listed s p)
        (by simp) (by simpa using Rat.not_le.mpr l)
  have a := (average_term (f := fun m => x ^ d m.to) fun m hm =>
    Rat.mul_nonneg (A.closed s p m hm).1 (Rat.le_of_lt (pos _))).2 m hm
  have b := Rat.mul_le_mul_of_nonneg_left often (Rat.le_of_lt (pos (d m.to + 1)))
  rw [show x ^ (d m.to + 1) * (n * m.chance) = m.chance * x ^ d m.to by
    rw [Rat.pow_succ, Rat.mul_assoc, ← Rat.mul_assoc x, one, Rat.one_mul, Rat.mul_comm]] at b
  have c : x ^ L.length ≤ x ^ d s := anti (by simp [d, p.2, List.countP_le_length])
  rw [average_sub, average_const A p]
  exact (show ∀ a b c e : Rat, b * 2 ≤ a → c ≤ b → e ≤ c → 2 - a ≤ 2 - c - e by clear hN ranked anti pos one a b c often; grind)
    _ _ _ _ (Rat.le_trans b a) (anti less) c

/-- `u t s` follows the first-step equations ever more closely, with the reward `r`, and is `z` at the end. -/
structure Obeys {S} (g : Game S) (I : S → Prop) (u : Nat → S → Rat) (r z : S → Rat) : Prop where
  ended : ∀ t s, I s → g.over s = true → u t s = z s
  playing : ∀ s, Playing g I s → TendsTo (fun t => u (t + 1) s - average (g.moves s) fun m => u t m.to) (r s)

theorem obeys_sub {S} {g : Game S} {I u v r z} (a : Obeys g I u r z) (b : Obeys g I v r z) :
    Obeys g I (fun t s => u t s - v t s) (fun _ => 0) (fun _ => 0) where
  ended t s i o := by rw [a.ended t s i o, b.ended t s i o, Rat.sub_self]
  playing s p := tends_congr (tends_sub (a.playing s p) (b.playing s p)) (fun t => by rw [average_sub]; grind) Rat.sub_self

theorem weight_step {a ε η w y v : Rat} (h : ε ≤ a) (_ : 0 < ε) (hη : 0 < η) (hw : w ≤ 2) (f : y ≤ w - η)
    (d : v - a * y ≤ 0 + ε * η / 2) : v ≤ (a - ε * η / 4) * w := by
  have p := Rat.mul_le_mul_of_nonneg_left f (show 0 ≤ a by clear d; grind)
  have q := Rat.mul_le_mul_of_nonneg_right h (Rat.le_of_lt hη)
  have r := Rat.mul_le_mul_of_nonneg_left hw (Rat.le_of_lt (Rat.mul_pos ‹0 < ε› hη))
  rw [show a * (w - η) = a * w - a * η by clear p q r d; grind] at p
  rw [show (a - ε * η / 4) * w = a * w - ε * η * w / 4 by clear p q r d; grind]
  generalize ε * η = e at *; generalize e * w = b at *; generalize a * w = c at *
  generalize a * y = i at *; generalize a * η = j at *; grind

/-- With no reward, `u` stays under a multiple of the weight, and that multiple falls steadily to any ε. -/
theorem dies_down {S} {g : Game S} {I u} (A : Absorbing g I) (o : Obeys g I u (fun _ => 0) (fun _ => 0))
    {ε : Rat} (hε : 0 < ε) : Eventually fun t => ∀ s, I s → u t s ≤ ε * 2 := by
  have ⟨L, listed⟩ := A.finite
  have ⟨w, η, hη, range, falls⟩ := falling_weight A
  have half : 0 < ε * η / 2 ∧ 0 < ε * η / 4 := by have := Rat.mul_pos hε hη; generalize ε * η = e at *; grind
  have w0 (s : S) : 0 < w s := by have := range s; clear half; grind
  have ⟨T, small⟩ := eventually_all L listed fun s p => o.playing s p _ half.1
  let Under (t : Nat) (a : Rat) := ∀ s, Playing g I s → u t s ≤ a * w s
  have everywhere {t a} (h : ε ≤ a) (b : Under t a) (s : S) (i : I s) : u t s ≤ a * w s := by
    cases e : g.over s
    · exact b s ⟨i, e⟩
    · rw [o.ended t s i e]; exact Rat.mul_nonneg (Rat.le_trans (Rat.le_of_lt hε) h) (Rat.le_of_lt (w0 s))
  have step {t a} (ht : T ≤ t) (h : ε ≤ a) (b : Under t a) : Under (t + 1) (a - ε * η / 4) := fun s p => by
    have m := average_mono A p (everywhere h b)
    rw [average_scale] at m
    refine weight_step h hε hη (range s).2 (falls s p) (Rat.le_trans ?_ (small t ht s p).2)
    simpa [Rat.sub_eq_add_neg, Rat.add_le_add_left] using m
  have γ0 := half.2
  clear small half
  generalize ε * η / 4 = γ at step γ0
  have mono {t a b} (h : Under t a) (l : a ≤ b) : Under t b := fun s p =>
    Rat.le_trans (h s p) (Rat.mul_le_mul_of_nonneg_right l (Rat.le_of_lt (w0 s)))
  have above (n : Nat) : ε ≤ ε + n * γ := by
    simpa [Rat.add_zero] using (Rat.add_le_add_left (c := ε)).mpr (Rat.mul_nonneg (Rat.natCast_nonneg (a := n)) (Rat.le_of_lt γ0))
  have ⟨N, first⟩ := eventually_all L listed fun s _ => eventually_multiple (u T s) (Rat.mul_pos γ0 (w0 s))
  have all (j : Nat) : Under (T + j) (ε + (N - j : Nat) * γ) := by
    induction j with
    | zero =>
      refine mono (a := N * γ) (fun s p => Rat.mul_assoc .. ▸ first N (Nat.le_refl N) s p) ?_
      simpa [Rat.zero_add] using (Rat.add_le_add_right (c := N * γ)).mpr (Rat.le_of_lt hε)
    | succ j ih =>
      refine mono (step (Nat.le_add_right T j) (above _) ih) ?_
      have l : ((N - j : Nat) : Rat) ≤ (N - (j + 1) + 1 : Nat) := Rat.natCast_le_natCast.mpr (by omega)
      have := Rat.mul_le_mul_of_nonneg_right l (Rat.le_of_lt γ0)
      rw [Rat.sub_right_le_iff_le_add, Rat.add_assoc, Rat.add_le_add_left]
      simpa [Rat.add_mul] using this
  refine ⟨T + N, fun t ht s i => ?_⟩
  have last := all (t - T)
  rw [show T + (t - T) = t by omega, show N - (t - T) = 0 by omega] at last
  exact Rat.le_trans (everywhere Rat.le_refl (by simpa [Rat.add_zero] using last) s i)
    (Rat.mul_le_mul_of_nonneg_left (range s).2 (Rat.le_of_lt hε))

theorem obeys_unique {S} {g : Game S} {I u v r z} (A : Absorbing g I) (a : Obeys g I u r z) (b : Obeys g I v r z)
    {s : S} (i : I s) : TendsTo (fun t => u t s - v t s) 0 := fun ε hε =>
  have half : 0 < ε / 2 := by grind
  eventually_both (dies_down A (obeys_sub a b) half) (dies_down A (obeys_sub b a) half) fun t p q => by
    have := p s i; have := q s i; grind

/-- The states in `I` make a Markov chain whose first-step equations have only one solution. -/
structure Solvable {S} (g : Game S) (I : S → Prop) : Prop where
  closed : ∀ s, Playing g I s → ∀ m ∈ g.moves s, 0 ≤ m.chance ∧ (m.chance = 0 ∨ I m.to)
  whole : ∀ s, Playing g I s → average (g.moves s) (fun _ => 1) = 1
  unique : ∀ {u v r z}, Obeys g I u r z → Obeys g I v r z → ∀ {s}, I s → TendsTo (fun t => u t s - v t s) 0

theorem solvable_absorbing {S} {g : Game S} {I} (A : Absorbing g I) : Solvable g I :=
  ⟨A.closed, A.whole, obeys_unique A⟩

/-- The states may be infinitely many, if every move runs down a clock. -/
theorem solvable_clocked {S} {g : Game S} {I} (left : S → Int)
    (closed : ∀ s, Playing g I s → ∀ m ∈ g.moves s, 0 ≤ m.chance ∧ (m.chance = 0 ∨ I m.to))
    (whole : ∀ s, Playing g I s → average (g.moves s) (fun _ => 1) = 1)
    (ticks : ∀ s, Playing g I s → 0 ≤ left s ∧ ∀ m ∈ g.moves s, left m.to < left s) : Solvable g I := by
  refine ⟨closed, whole, fun {u v r z} a b {s} i => ?_⟩
  have o := obeys_sub a b
  have ended (s : S) (i : I s) (e : g.over s = true) : TendsTo (fun t => u t s - v t s) 0 :=
    tends_congr (tends_const 0) (fun t => (o.ended t s i e).symm) rfl
  have all (n : Nat) : ∀ s, I s → left s < n → TendsTo (fun t => u t s - v t s) 0 := by
    induction n with
    | zero =>
      intro s i h
      cases e : g.over s
      · have := (ticks s ⟨i, e⟩).1; omega
      · exact ended s i e
    | succ n ih =>
      intro s i h
      cases e : g.over s
      · have rest := tends_sum (g.moves s) (u := fun t m => m.chance * (u t m.to - v t m.to))
          (x := fun m => m.chance * 0) fun m hm => by
            obtain z | j := (closed s ⟨i, e⟩ m hm).2
            · simpa [z] using tends_const 0
            · exact tends_mul (tends_const _) (ih _ j (by have := (ticks s ⟨i, e⟩).2 m hm; omega))
        have zero : average (g.moves s) (fun _ => 0) = 0 := by simpa using average_scale (g.moves s) (fun _ => 0) 0
        have later : TendsTo (fun t => u (t + 1) s - v (t + 1) s) 0 :=
          tends_congr (tends_add (o.playing s ⟨i, e⟩) rest) (fun _ => Rat.sub_add_cancel) ((Rat.zero_add _).trans zero)
        intro ε hε
        have ⟨T, near⟩ := later ε hε
        exact ⟨T + 1, fun t ht => (show t - 1 + 1 = t by omega) ▸ near (t - 1) (by omega)⟩
      · exact ended s i e
  exact all ((left s).toNat + 1) s i (by omega)

theorem solvable_const {S} {g : Game S} {I s} (A : Solvable g I) (p : Playing g I s) :
    average (g.moves s) (fun _ => 0 + 1) = 1 := by simpa [Rat.zero_add] using A.whole s p

/-- From `s`, the expected value of `f total state` tends to `x`. -/
def Limit {S} (g : Game S) (s : S) (f : Rat → S → Rat) (x : Rat) : Prop := TendsTo (fun t => expected g f t s) x

theorem expected_playing {S} {g : Game S} {s} (o : g.over s = false) (f t) :
    expected g f (t + 1) s = average (g.moves s) fun m => expected g (fun c => f (m.cost + c)) t m.to := by
  simp [expected, o, average]

theorem expected_ended {S} {g : Game S} {s} (o : g.over s = true) (f t) : expected g f t s = f 0 s := by
  cases t <;> simp [expected, o]

theorem expected_linear {S} (g : Game S) (a b : Rat) (t : Nat) : ∀ (f k : Rat → S → Rat) (s : S),
    expected g (fun c s => a * f c s + b * k c s) t s = a * expected g f t s + b * expected g k t s := by
  induction t with
  | zero => intros; rfl
  | succ t ih =>
    intro f k s
    cases o : g.over s
    · simp only [expected_playing o, ih, average_linear]
    · simp only [expected_ended o]

theorem limit_congr {S} {g : Game S} {s f k x} (h : Limit g s f x) (e : ∀ c s, f c s = k c s) : Limit g s k x := by
  rwa [← funext fun c => funext (e c)]

theorem limit_zero {S} {g : Game S} {s} : Limit g s (fun _ _ => 0) 0 :=
  tends_congr (tends_const 0) (fun t => by
    simpa [Rat.add_zero] using (expected_linear g 0 0 t (fun _ _ => 0) (fun _ _ => 0) s).symm) rfl

theorem limit_add {S} {g : Game S} {s f k x y} (a : Rat) (p : Limit g s f x) (q : Limit g s k y) :
    Limit g s (fun c s => a * f c s + k c s) (a * x + y) :=
  tends_congr (tends_add (tends_mul (tends_const a) p) q) (fun t => by simpa using (expected_linear g a 1 t f k s).symm) rfl

/-- `gain a s` is the limit of what a cost `a`, paid on the way to `s`, adds to `f`. -/
theorem obeys_expected {S} {g : Game S} {I} (A : Solvable g I) (f : Rat → S → Rat) {gain : Rat → S → Rat}
    (h : ∀ a s, I s → Limit g s (fun c s => f (a + c) s - f c s) (gain a s)) :
    Obeys g I (expected g f) (fun s => average (g.moves s) fun m => gain m.cost m.to) (f 0) where
  ended t _ _ o := expected_ended o f t
  playing s p := by
    refine tends_congr (tends_sum (g.moves s)
      (u := fun t m => m.chance * expected g (fun c s => f (m.cost + c) s - f c s) t m.to) fun m hm => ?_) (fun t => ?_) rfl
    · obtain z | i := (A.closed s p m hm).2
      · simpa [z] using tends_const 0
      · exact tends_mul (tends_const _) (h _ _ i)
    · rw [expected_playing p.2, ← average_sub]
      refine average_congr fun m => ?_
      simpa [Rat.neg_mul, Rat.sub_eq_add_neg] using expected_linear g 1 (-1) t (fun c => f (m.cost + c)) f m.to

/-- A solution of the first-step equations is the limit. -/
theorem limit_by_values {S} {g : Game S} {I f} {gain : S → Move S → Rat} {z} (A : Solvable g I)
    (o : Obeys g I (expected g f) (fun s => average (g.moves s) (gain s)) z) (h : S → Rat)
    (ended : ∀ s, I s → g.over s = true → z s = h s)
    (equation : ∀ s, Playing g I s → average (g.moves s) (fun m => gain s m + h m.to) = h s) :
    ∀ s, I s → Limit g s f (h s) := fun s i =>
  have fixed : Obeys g I (fun _ => h) (fun s => average (g.moves s) (gain s)) z :=
    ⟨fun _ s i e => (ended s i e).symm, fun s p => tends_congr (tends_const _) (fun _ => rfl) (by
      rw [← equation s p, average_add, Rat.add_sub_cancel])⟩
  tends_congr (tends_add (A.unique o fixed i) (tends_const (h s))) (fun _ => Rat.sub_add_cancel) (Rat.zero_add _)

theorem limit_one {S} {g : Game S} {I} (A : Solvable g I) : ∀ s, I s → Limit g s (fun _ _ => 1) 1 :=
  limit_by_values A (obeys_expected A (fun _ _ => 1) fun _ _ _ => limit_congr limit_zero fun _ _ => Rat.sub_self.symm)
    (fun _ => 1) (fun _ _ _ => rfl) fun _ p => solvable_const A p

theorem solvable_stochastic {S} {g : Game S} {I} (A : Solvable g I) (start : I g.start) : Stochastic g := by
  have inside (s : S) (r : Reaches g s) : I s := by
    induction r with
    | start => exact start
    | move _ o hm z ih => exact (A.closed _ ⟨ih, o⟩ _ hm).2.resolve_left z
  exact fun s r o => ⟨fun m hm => (A.closed s ⟨inside s r, o⟩ m hm).1, by
    simpa [average] using A.whole s ⟨inside s r, o⟩⟩

theorem solvable_ends {S} {g : Game S} {I} (A : Solvable g I) (start : I g.start) : Ends g :=
  limit_by_values A (obeys_expected A (fun _ s => if g.over s then 1 else 0) fun _ _ _ =>
    limit_congr limit_zero fun _ _ => Rat.sub_self.symm)
    (fun _ => 1) (fun _ _ o => if_pos o) (fun _ p => solvable_const A p) _ start

theorem solvable_possible {S} {g : Game S} {I event x} (A : Solvable g I) (start : I g.start)
    (h : Limit g g.start (fun _ s => endsIn g event s) x) (nonzero : x ≠ 0) : Possible g event := by
  have now (s : S) : 0 ≤ endsIn g event s := by unfold endsIn; split <;> decide
  have later (t : Nat) : ∀ s, I s → 0 ≤ expected g (fun _ s => endsIn g event s) t s := by
    induction t with
    | zero => exact fun s _ => now s
    | succ t ih =>
      intro s i
      cases o : g.over s
      · refine expected_playing o .. ▸ (average_term fun m hm => ?_).1
        obtain ⟨p, z | j⟩ := A.closed s ⟨i, o⟩ m hm
        · simp [z]
        · exact Rat.mul_nonneg p (ih _ j)
      · exact expected_ended o .. ▸ now s
  refine ⟨x, Rat.not_le.mp fun below => ?_, h⟩
  have ⟨T, near⟩ := h (-x / 2) (by clear now later; grind)
  have := Rat.le_trans (later T _ start) (near T (Nat.le_refl T)).2
  clear now later near; grind

theorem endsIn_ended {S} {g : Game S} {event : S → Bool} {s} (P : Prop) [Decidable P] (o : g.over s = true)
    (e : event s = decide P) : endsIn g event s = if P then 1 else 0 := by simp [endsIn, o, e]

theorem every_nil {α} {P : α → Prop} : ∀ a ∈ ([] : List α), P a := nofun

theorem every_cons {α} {P : α → Prop} {a L} (p : P a) (q : ∀ b ∈ L, P b) : ∀ b ∈ a :: L, P b :=
  List.forall_mem_cons.mpr ⟨p, q⟩
