theorem by_split {Q : Prop} (P : Prop) (a : P → Q) (b : ¬ P → Q) : Q := (Classical.em P).elim a b

theorem pos_via {x y : Rat} (e : x = y) (h : 0 < y) : 0 < x := e ▸ h

theorem nonneg_via {x y : Rat} (e : x = y) (h : 0 ≤ y) : 0 ≤ x := e ▸ h

theorem nonzero_via {x y : Rat} (e : x = y) (h : y ≠ 0) : x ≠ 0 := e ▸ h

theorem pos_cast {x : Int} (h : 0 < x) : 0 < (x : Rat) := Rat.intCast_pos.mpr h

theorem nonneg_cast {x : Int} (h : 0 ≤ x) : 0 ≤ (x : Rat) := Rat.intCast_nonneg.mpr h

theorem nonzero_cast {x : Int} (h : x ≠ 0) : (x : Rat) ≠ 0 := mt Rat.intCast_eq_zero_iff.mp h

theorem pos_mul {x y : Rat} (a : 0 < x) (b : 0 < y) : 0 < x * y := Rat.mul_pos a b

theorem nonneg_mul {x y : Rat} (a : 0 ≤ x) (b : 0 ≤ y) : 0 ≤ x * y := Rat.mul_nonneg a b

theorem nonzero_mul {x y : Rat} (a : x ≠ 0) (b : y ≠ 0) : x * y ≠ 0 := fun h => (Rat.mul_eq_zero.mp h).elim a b

theorem pos_div {x y : Rat} (a : 0 < x) (b : 0 < y) : 0 < x / y := Rat.mul_pos a (Rat.inv_pos.mpr b)

theorem nonneg_div {x y : Rat} (a : 0 ≤ x) (b : 0 ≤ y) : 0 ≤ x / y :=
  (Rat.le_iff_lt_or_eq.mp b).elim (fun b => Rat.mul_nonneg a (Rat.le_of_lt (Rat.inv_pos.mpr b)))
    fun z => by simp [← z, Rat.div_def]

theorem nonzero_div {x y : Rat} (a : x ≠ 0) (b : y ≠ 0) : x / y ≠ 0 :=
  fun h => a (by rw [← Rat.div_mul_cancel (a := x) b, h, Rat.zero_mul])

theorem pos_add {x y : Rat} (a : 0 < x) (b : 0 ≤ y) : 0 < x + y := by grind

theorem pos_add_right {x y : Rat} (a : 0 ≤ x) (b : 0 < y) : 0 < x + y := by grind

theorem nonzero_pow {x : Rat} (k : Nat) (h : x ≠ 0) : x ^ k ≠ 0 := by
  induction k with
  | zero => simp
  | succ k ih => rw [Rat.pow_succ]; exact nonzero_mul ih h

theorem nonneg_square (x : Rat) : 0 ≤ x * x :=
  (Rat.nonneg_total x).elim (fun h => Rat.mul_nonneg h h) fun h => by simpa [Rat.neg_mul, Rat.mul_neg] using Rat.mul_nonneg h h

theorem ne_of_sub {x y : Rat} (h : x - y ≠ 0) : x ≠ y := fun e => h (e ▸ Rat.sub_self)

theorem remainder_is {a n : Int} (q : Int) (h : q * n ≤ a ∧ a < q * n + n) : a.fmod n = a - q * n := by
  rw [Int.fmod_eq_emod_of_nonneg _ (by omega), ← Int.sub_mul_emod_self_right a q, Int.emod_eq_of_lt (by omega) (by omega)]

theorem remainder_within (a : Int) {n : Int} (h : 0 < n) : 0 ≤ a.fmod n ∧ a.fmod n < n :=
  ⟨Int.fmod_nonneg_of_pos a h, Int.fmod_lt_of_pos a h⟩
