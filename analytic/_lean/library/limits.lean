def Eventually (P : Nat → Prop) : Prop := ∃ T, ∀ t ≥ T, P t

theorem eventually_both {P Q R : Nat → Prop} (p : Eventually P) (q : Eventually Q) (r : ∀ t, P t → Q t → R t) :
    Eventually R :=
  let ⟨a, p⟩ := p; let ⟨b, q⟩ := q; ⟨a + b, fun t _ => r t (p t (by omega)) (q t (by omega))⟩

theorem eventually_all {α} {P : α → Nat → Prop} {Q : α → Prop} (L : List α) (listed : ∀ a, Q a → a ∈ L)
    (h : ∀ a, Q a → Eventually (P a)) : Eventually fun t => ∀ a, Q a → P a t := by
  have key : ∀ K : List α, Eventually fun t => ∀ a ∈ K, Q a → P a t := by
    intro K
    induction K with
    | nil => exact ⟨0, by simp⟩
    | cons a K ih =>
      by_cases q : Q a
      · exact eventually_both ih (h a q) (by grind)
      · exact eventually_both ih ih (by grind)
  exact eventually_both (key L) (key L) (by grind)

theorem eventually_above (x : Rat) : Eventually fun t => x ≤ t := by
  refine ⟨x.ceil.toNat, fun t ht => Rat.le_trans Rat.le_ceil ?_⟩
  have : x.ceil ≤ (t : Int) := by omega
  exact_mod_cast this

theorem eventually_multiple (x : Rat) {y : Rat} (h : 0 < y) : Eventually fun t => x ≤ t * y := by
  refine eventually_both (eventually_above (x / y)) (eventually_above 0) fun t a _ => ?_
  have := Rat.mul_le_mul_of_nonneg_right a (Rat.le_of_lt h)
  rwa [Rat.div_mul_cancel (Rat.ne_of_gt h)] at this

theorem tends_congr {u v : Nat → Rat} {x y : Rat} (h : TendsTo u x) (e : ∀ t, u t = v t) (l : x = y) : TendsTo v y := by
  rw [← funext e, ← l]; exact h

theorem tends_const (x : Rat) : TendsTo (fun _ => x) x := fun _ _ => ⟨0, by grind⟩

theorem tends_add {u v : Nat → Rat} {x y : Rat} (a : TendsTo u x) (b : TendsTo v y) :
    TendsTo (fun t => u t + v t) (x + y) :=
  fun ε _ => eventually_both (a (ε / 2) (by grind)) (b (ε / 2) (by grind)) (by grind)

theorem tends_sub {u v : Nat → Rat} {x y : Rat} (a : TendsTo u x) (b : TendsTo v y) :
    TendsTo (fun t => u t - v t) (x - y) :=
  fun ε _ => eventually_both (a (ε / 2) (by grind)) (b (ε / 2) (by grind)) (by grind)

theorem tends_later {u : Nat → Rat} {x : Rat} (a : TendsTo u x) : TendsTo (fun t => u (t + 1)) x :=
  fun ε h => let ⟨T, a⟩ := a ε h; ⟨T, fun t _ => a (t + 1) (by omega)⟩

theorem product_below {a b x y : Rat} (h : -x ≤ a ∧ a ≤ x) (k : -y ≤ b ∧ b ≤ y) : a * b ≤ x * y := by
  have y0 : 0 ≤ y := by clear h; grind
  obtain p | p := Rat.nonneg_total a
  · exact Rat.le_trans (Rat.mul_le_mul_of_nonneg_left k.2 p) (Rat.mul_le_mul_of_nonneg_right h.2 y0)
  · simpa [Rat.neg_mul, Rat.mul_neg] using Rat.le_trans (Rat.mul_le_mul_of_nonneg_left (Rat.neg_le_iff.mp k.1) p)
      (Rat.mul_le_mul_of_nonneg_right (Rat.neg_le_iff.mp h.1) y0)

theorem product_within {a b x y : Rat} (h : -x ≤ a ∧ a ≤ x) (k : -y ≤ b ∧ b ≤ y) : -(x * y) ≤ a * b ∧ a * b ≤ x * y :=
  ⟨Rat.neg_le_iff.mp (Rat.neg_mul a b ▸ product_below ⟨Rat.neg_le_neg h.2, Rat.neg_le_iff.mp h.1⟩ k), product_below h k⟩

theorem tends_bounded {u v w : Nat → Rat} {x y B : Rat} (a : TendsTo u x) (hB : 0 < B)
    (b : Eventually fun t => (-B ≤ v t ∧ v t ≤ B) ∧ w t = y + (u t - x) * v t) : TendsTo w y := by
  intro ε hε
  refine eventually_both (a (ε / B) (Rat.mul_pos hε (Rat.inv_pos.mpr hB))) b fun t p ⟨q, e⟩ => ?_
  have := product_within (a := u t - x) (x := ε / B) (by generalize ε / B = z at *; grind) q
  rw [Rat.div_mul_cancel (Rat.ne_of_gt hB)] at this
  generalize (u t - x) * v t = z at *; clear p; grind

theorem product_near (a b x y : Rat) : (a - x) * b + (b - y) * x + x * y = a * b := by grind

theorem within_one {v y : Rat} (h : y - 1 ≤ v ∧ v ≤ y + 1) : -(y.abs + 1) ≤ v ∧ v ≤ y.abs + 1 := by
  unfold Rat.abs; split <;> constructor <;> grind

theorem tends_mul {u v : Nat → Rat} {x y : Rat} (a : TendsTo u x) (b : TendsTo v y) :
    TendsTo (fun t => u t * v t) (x * y) := by
  have null {u v : Nat → Rat} {x y : Rat} (a : TendsTo u x) (b : TendsTo v y) : TendsTo (fun t => (u t - x) * v t) 0 :=
    tends_bounded (v := v) (B := y.abs + 1) a (by have := @Rat.abs_nonneg y; grind)
      (eventually_both (b 1 (by decide)) (b 1 (by decide)) fun t h _ => ⟨within_one h, (Rat.zero_add _).symm⟩)
  exact tends_congr (tends_add (tends_add (null a b) (null b (tends_const x))) (tends_const (x * y)))
    (fun _ => product_near ..) (by simp [Rat.zero_add])

theorem tends_div {u v : Nat → Rat} {x y : Rat} (a : TendsTo u x) (b : TendsTo v y) (h : y ≠ 0) :
    TendsTo (fun t => u t / v t) (x / y) := by
  have square : 0 < y * y := by
    by_cases p : 0 < y
    · exact Rat.mul_pos p p
    · rw [show y * y = -y * -y by grind]; exact Rat.mul_pos (by grind) (by grind)
  have c := tends_mul b (tends_const y)
  generalize y * y = z at square c
  have half : 0 < z / 2 := by grind
  refine tends_mul a (tends_bounded (v := fun t => -(v t * y)⁻¹) b (Rat.inv_pos.mpr half) ?_)
  refine eventually_both (c _ half) (c _ half) fun t ⟨p, _⟩ _ => ?_
  have low : z / 2 ≤ v t * y := by simp only at p; generalize v t * y = w at *; grind
  have pos : 0 < v t * y := by generalize v t * y = w at *; grind
  have ne : v t ≠ 0 := fun e => by simp [e] at pos
  refine ⟨?_, (show ∀ v : Rat, v ≠ 0 → v⁻¹ = y⁻¹ + (v - y) * -(v * y)⁻¹ from fun v ne => by
    rw [Rat.inv_mul_rev]
    have p := Rat.mul_inv_cancel v ne; have q := Rat.mul_inv_cancel y h
    revert p q; generalize v⁻¹ = i; generalize y⁻¹ = j; grind) _ ne⟩
  have i := Rat.inv_pos.mpr pos
  have := Rat.mul_le_mul_of_nonneg_left low (Rat.le_of_lt (Rat.mul_pos i (Rat.inv_pos.mpr half)))
  rw [Rat.mul_assoc, Rat.inv_mul_cancel _ (Rat.ne_of_gt half), Rat.mul_one, Rat.mul_comm _ (z / 2)⁻¹, Rat.mul_assoc,
    Rat.inv_mul_cancel _ (Rat.ne_of_gt pos), Rat.mul_one] at this
  revert i this; generalize (v t * y)⁻¹ = i; generalize (z / 2)⁻¹ = j; grind

theorem tends_square {u : Nat → Rat} {x : Rat} (a : TendsTo u x) : TendsTo (fun t => u t ^ 2) (x ^ 2) :=
  tends_congr (tends_mul a a) (by grind) (by grind)

theorem tends_sum {α} {u : Nat → α → Rat} {x : α → Rat} (L : List α) (h : ∀ a ∈ L, TendsTo (u · a) (x a)) :
    TendsTo (fun t => (L.map (u t)).sum) (L.map x).sum := by
  induction L with
  | nil => exact tends_const 0
  | cons a L ih => exact tends_add (h a (by simp)) (ih fun b m => h b (by simp [m]))
