theorem each_empty {α} {low high : Int} {f : Int → α} (h : high < low) : forEach low high f = [] := by
  simp [forEach]; omega

theorem each_last {α} {low high : Int} {f : Int → α} (h : low ≤ high) :
    forEach low high f = forEach low (high - 1) f ++ [f high] := by
  unfold forEach
  rw [show (high + 1 - low).toNat = (high - 1 + 1 - low).toNat + 1 by omega, List.range_succ, List.map_append]
  congr 1; simp only [List.map]; congr 2; omega

theorem each_mem {α} {low high : Int} {f : Int → α} {a : α} :
    a ∈ forEach low high f ↔ ∃ i, (low ≤ i ∧ i ≤ high) ∧ f i = a := by
  simp only [forEach, List.mem_map, List.mem_range]
  exact ⟨fun ⟨i, _, e⟩ => ⟨low + i, by omega, e⟩, fun ⟨i, _, e⟩ => ⟨(i - low).toNat, by omega, by rw [← e]; congr 1; omega⟩⟩

theorem in_box {S} {s : S} {low high : Int} {f : Int → List S} (i : Int) (h : low ≤ i ∧ i ≤ high) (m : s ∈ f i) :
    s ∈ (forEach low high f).flatten := List.mem_flatten.mpr ⟨f i, each_mem.mpr ⟨i, h, rfl⟩, m⟩

theorem from_first {P : Int → Prop} (first : Int) (base : P first) (step : ∀ n, first ≤ n → P n → P (n + 1))
    (n : Int) (h : first ≤ n) : P n := by
  obtain ⟨k, rfl⟩ := Int.le.dest h
  clear h
  induction k with
  | zero => simpa using base
  | succ k ih => simpa [Int.add_assoc] using step _ (by omega) ih

theorem sum_empty {low high : Int} {f} (h : high < low) : sumOver low high f = 0 := by rw [sumOver, each_empty h]; rfl

theorem sum_last {low high : Int} {f} (top : Int) (h : low ≤ high ∧ top = high - 1) :
    sumOver low high f = sumOver low top f + f high := by
  rw [sumOver, each_last h.1, h.2]; simp [sumOver, Rat.add_zero]

theorem sum_beyond {low high : Int} {f} (top : Int) (h : low ≤ top ∧ high = top - 1) :
    sumOver low high f = sumOver low top f - f top := by rw [sum_last high h, Rat.add_sub_cancel]

theorem up_to {P : Int → Prop} (low : Int) (empty : ∀ n, n < low → P n) (step : ∀ n, low ≤ n → P (n - 1) → P n) (n) : P n :=
  if h : n < low then empty n h else
    from_first (low - 1) (empty _ (by omega)) (fun n _ p => step _ (by omega) (by simpa using p)) n (by omega)

theorem sum_cut {low high : Int} {f} (middle next : Int) (h : low - 1 ≤ middle ∧ middle ≤ high ∧ next = middle + 1) :
    sumOver low high f = sumOver low middle f + sumOver next high f := by
  refine from_first (P := fun n => sumOver low n f = sumOver low middle f + sumOver next n f) middle ?_ (fun n _ ih => ?_) high h.2.1
  · rw [sum_empty (low := next) (by omega), Rat.add_zero]
  · rw [sum_last n (by omega), sum_last (low := next) n (by omega), ih, Rat.add_assoc]

theorem sum_first {low high : Int} {f} (next : Int) (h : low ≤ high ∧ next = low + 1) :
    sumOver low high f = sumOver next high f + f low := by
  rw [sum_cut low next (by omega), sum_last (high := low) (low - 1) (by omega), sum_empty (by omega), Rat.zero_add, Rat.add_comm]

theorem sum_before {low high : Int} {f} (first : Int) (h : first ≤ high ∧ low = first + 1) :
    sumOver low high f = sumOver first high f - f first := by rw [sum_first low h, Rat.add_sub_cancel]

theorem sum_linear (low high : Int) (a : Rat) (f k : Int → Rat) :
    sumOver low high (fun i => a * f i + k i) = a * sumOver low high f + sumOver low high k := by
  induction high using up_to low with
  | empty n h => simp [sum_empty h, Rat.add_zero]
  | step n h ih => simp only [sum_last (n - 1) ⟨h, rfl⟩, ih, Rat.mul_add]; ac_rfl

theorem sum_congr {low high : Int} {f k : Int → Rat} (h : ∀ i, low ≤ i ∧ i ≤ high → f i = k i) :
    sumOver low high f = sumOver low high k := by
  unfold sumOver forEach; congr 1
  exact List.map_congr_left fun i m => h _ (by simp at m; omega)

theorem sum_telescopes {low high : Int} {f} (F : Int → Rat) (filled : low ≤ high) (first : f low = F low)
    (step : ∀ i, low < i ∧ i ≤ high → F (i - 1) + f i = F i) : sumOver low high f = F high := by
  refine from_first (P := fun n => n ≤ high → sumOver low n f = F n) low (fun _ => ?_) (fun n _ ih _ => ?_) high filled (by omega)
  · rw [sum_last (low - 1) (by omega), sum_empty (by omega), Rat.zero_add, first]
  · rw [sum_last n (by omega), ih (by omega), ← step (n + 1) (by omega), Int.add_sub_cancel]

theorem sum_zero {low high : Int} {f : Int → Rat} (h : ∀ i, low ≤ i ∧ i ≤ high → f i = 0) : sumOver low high f = 0 :=
  if e : high < low then sum_empty e else
    sum_telescopes (fun _ => 0) (by omega) (h _ (by omega)) fun i _ => by rw [h i (by omega), Rat.add_zero]

theorem sum_scaled {low high low' high' : Int} {f : Int → Rat} (a : Rat) (k : Int → Rat) (e : low = low' ∧ high = high')
    (h : ∀ i, low ≤ i ∧ i ≤ high → f i = a * k i) : sumOver low high f = a * sumOver low' high' k := by
  have := sum_linear low high a k fun _ => 0
  rw [sum_zero (f := fun _ => 0) fun _ _ => rfl] at this
  simpa [← e.1, ← e.2, sum_congr h, Rat.add_zero] using this

theorem sum_combined {low high : Int} {f : Int → Rat} (a : Rat) (k l : Int → Rat)
    (h : ∀ i, low ≤ i ∧ i ≤ high → f i = a * k i + l i) :
    sumOver low high f = a * sumOver low high k + sumOver low high l := (sum_congr h).trans (sum_linear ..)

theorem sum_weighted {low high : Int} {f k : Int → Rat} {x y : Rat} (w : Rat) (a : sumOver low high f = x)
    (b : sumOver low high k = y) : sumOver low high (fun i => w * f i + k i) = w * x + y := a ▸ b ▸ sum_linear ..

theorem sum_less {low high : Int} {f : Int → Rat} {x : Rat} (a : Rat) (k : Int → Rat)
    (h : sumOver low high (fun i => a * k i + f i) = x) : sumOver low high f = x - a * sumOver low high k := by
  rw [← h, sum_linear, Rat.add_comm, Rat.add_sub_cancel]

theorem sum_single {low high : Int} {f : Int → Rat} (j : Int) (hj : low ≤ j ∧ j ≤ high)
    (h : ∀ i, low ≤ i ∧ i ≤ high → i ≠ j → f i = 0) : sumOver low high f = f j := by
  rw [sum_cut j (j + 1) (by omega), sum_last (j - 1) (by omega), sum_zero fun i _ => h i (by omega) (by omega),
    sum_zero fun i _ => h i (by omega) (by omega), Rat.zero_add, Rat.add_zero]

theorem sum_add (low high : Int) (f k : Int → Rat) :
    sumOver low high (fun i => f i + k i) = sumOver low high f + sumOver low high k := by
  simpa using sum_linear low high 1 f k

theorem sum_swap (a b low high : Int) (f : Int → Int → Rat) :
    sumOver a b (fun i => sumOver low high (f i)) = sumOver low high fun j => sumOver a b (f · j) := by
  induction b using up_to a with
  | empty n h => rw [sum_empty h, sum_zero fun _ _ => sum_empty h]
  | step n h ih => simp only [sum_last (n - 1) ⟨h, rfl⟩, ih, sum_add]

theorem sum_mirrored (low high c : Int) (f : Int → Rat) :
    sumOver low high (fun i => f (c - i)) = sumOver (c - high) (c - low) f := by
  induction high using up_to low with
  | empty n h => rw [sum_empty h, sum_empty (by omega)]
  | step n h ih => rw [sum_last (n - 1) ⟨h, rfl⟩, ih, sum_first (low := c - n) (c - (n - 1)) (by omega)]

theorem sum_from_top (low high : Int) (f : Int → Rat) : sumOver low high f = sumOver 0 (high - low) fun i => f (high - i) := by
  rw [sum_mirrored]; congr 1 <;> omega

theorem sum_from_bottom (low high : Int) (f : Int → Rat) : sumOver low high f = sumOver 0 (high - low) fun i => f (low + i) := by
  simp only [sumOver, forEach, Int.zero_add]; congr 3; omega

theorem sum_paired {low high : Int} {f : Int → Rat} (w : Int → Rat) (a : Rat)
    (nonzero : ∀ i, low ≤ i ∧ i ≤ high → w i ≠ 0) (first : f low + f (low + high - low) = a * w low)
    (step : ∀ i, low ≤ i ∧ i < high →
      (f (i + 1) + f (low + high - (i + 1))) * w i = (f i + f (low + high - i)) * w (i + 1)) :
    sumOver low high f = a / 2 * sumOver low high w := by
  have pairs (i) (h : low ≤ i ∧ i ≤ high) : 1 * f i + f (low + high - i) = a * w i := by
    rw [Rat.one_mul]
    refine from_first (P := fun i => i ≤ high → f i + f (low + high - i) = a * w i) low (fun _ => first) (fun n _ ih _ => ?_) i h.1 h.2
    have ne := nonzero n (by omega)
    rw [← Rat.mul_div_cancel (a := f _ + _) ne, step n (by omega), ih (by omega), Rat.mul_assoc, Rat.mul_comm (w n),
      ← Rat.mul_assoc, Rat.mul_div_cancel ne]
  have e := sum_scaled a w ⟨rfl, rfl⟩ pairs
  rw [sum_linear, sum_mirrored, Int.add_sub_cancel, show low + high - low = high by omega] at e
  exact (show ∀ x y : Rat, 1 * x + x = a * y → x = a / 2 * y by clear e pairs step first nonzero; grind) _ _ e

theorem nonneg_sum {low high : Int} {f : Int → Rat} (h : ∀ i, low ≤ i ∧ i ≤ high → 0 ≤ f i) : 0 ≤ sumOver low high f := by
  induction high using up_to low with
  | empty n e => rw [sum_empty e]; exact Rat.le_refl
  | step n l ih => rw [sum_last (n - 1) ⟨l, rfl⟩]; exact Rat.add_nonneg (ih fun i _ => h i (by omega)) (h n (by omega))

theorem pos_sum {low high : Int} {f : Int → Rat} (l : low ≤ high) (h : ∀ i, low ≤ i ∧ i ≤ high → 0 < f i) :
    0 < sumOver low high f := by
  rw [sum_last (high - 1) ⟨l, rfl⟩]
  exact pos_add_right (nonneg_sum fun i _ => Rat.le_of_lt (h i (by omega))) (h high (by omega))

theorem harmonic_same {r x} (y : Int) (h : x = y) : harmonic r x = harmonic r y := h ▸ rfl

theorem harmonic_zero {r x} (h : x = 0) : harmonic r x = 0 := sum_empty (by omega)

theorem harmonic_down {r x} (y : Int) (h : 1 ≤ x ∧ y = x - 1) : harmonic r x = harmonic r y + 1 / (x : Rat) ^ r := sum_last y h

theorem harmonic_up {r x} (y : Int) (h : 1 ≤ y ∧ x = y - 1) : harmonic r x = harmonic r y - 1 / (y : Rat) ^ r := sum_beyond y h

theorem nonneg_harmonic {r x} : 0 ≤ harmonic r x :=
  nonneg_sum fun _ _ => nonneg_div (by decide) (Rat.pow_nonneg (nonneg_cast (by omega)))

theorem pos_harmonic {r x} (h : 1 ≤ x) : 0 < harmonic r x :=
  pos_sum h fun _ _ => pos_div (by decide) (Rat.pow_pos (pos_cast (by omega)))

theorem factorial_same {x} (y : Int) (h : x = y) : factorial x = factorial y := h ▸ rfl

theorem factorial_zero {x} (h : x ≤ 0) : factorial x = 1 := by rw [factorial, each_empty (by omega)]; rfl

theorem factorial_down {x} (y : Int) (h : 1 ≤ x ∧ y = x - 1) : factorial x = factorial y * x := by
  rw [factorial, each_last h.1, h.2, List.foldl_append]; rfl

theorem factorial_up {x} (y : Int) (h : 1 ≤ y ∧ x = y - 1) : factorial x = factorial y / y := by
  rw [factorial_down x h, Rat.mul_div_cancel (nonzero_cast (by omega))]

theorem pos_factorial {x} : 0 < factorial x := by
  induction x using up_to 1 with
  | empty n h => rw [factorial_zero (by omega)]; decide
  | step n h ih => rw [factorial_down (n - 1) ⟨h, rfl⟩]; exact pos_mul ih (pos_cast h)

theorem binomial_inside {n k} (h : 0 ≤ k ∧ k ≤ n) : binomial n k = factorial n / (factorial k * factorial (n - k)) := if_pos h

theorem binomial_outside {n k} (h : ¬(0 ≤ k ∧ k ≤ n)) : binomial n k = 0 := if_neg h

theorem average_each {S} {low high : Int} {move : Int → Move S} {ms f y} (h : average ms f = y) :
    average (forEach low high move ++ ms) f = sumOver low high (fun i => (move i).chance * f (move i)) + y := by
  simp [← h, average, sumOver, forEach, Function.comp_def]

theorem every_each {α} {P : α → Prop} {low high : Int} {f : Int → α} {L} (p : ∀ i, low ≤ i ∧ i ≤ high → P (f i))
    (q : ∀ b ∈ L, P b) : ∀ b ∈ forEach low high f ++ L, P b :=
  List.forall_mem_append.mpr ⟨fun _ m => let ⟨i, h, e⟩ := each_mem.mp m; e ▸ p i h, q⟩
