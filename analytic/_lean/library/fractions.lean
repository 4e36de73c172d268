abbrev Polynomial := Lean.Grind.CommRing.Poly

def atomTable : List Rat → Nat → Lean.RArray Rat
  | [], _ => .leaf 0
  | x :: xs, i => .branch (i + 1) (.leaf x) (atomTable xs (i + 1))

noncomputable def valueAt (xs : List Rat) (p : Polynomial) : Rat := p.denote (atomTable xs 0)

theorem value_num (xs k) : valueAt xs (.num k) = k := rfl

theorem value_add (xs) (p q : Polynomial) : valueAt xs (p.combine_k q) = valueAt xs p + valueAt xs q :=
  p.combine_k_eq_combine q ▸ Lean.Grind.CommRing.Poly.denote_combine ..

/-- Written with recursors and the operations that end in _k, since the kernel runs those far sooner. -/
noncomputable def multiplied (p q : Polynomial) : Polynomial :=
  p.rec (q.mulConst_k ·) fun k m _ rest => (q.mulMon_k k m).combine_k rest

theorem value_mul (xs) (p q : Polynomial) : valueAt xs (multiplied p q) = valueAt xs p * valueAt xs q := by
  open Lean.Grind.CommRing.Poly in
  induction p with
  | num k => simp only [multiplied, valueAt, mulConst_k_eq_mulConst, denote_mulConst]; rfl
  | add k m p ih =>
    refine (value_add xs _ (multiplied p q)).trans ?_
    rw [ih]
    simp only [valueAt, mulMon_k_eq_mulMon, denote_mulMon, denote, Rat.add_mul, Lean.Grind.Ring.zsmul_eq_intCast_mul]

theorem mul_left_comm (a b c : Rat) : a * (b * c) = b * (a * c) := by rw [← Rat.mul_assoc, Rat.mul_comm a, Rat.mul_assoc]

noncomputable def productOf : List Polynomial → Polynomial
  | [] => .num 1
  | d :: ds => multiplied d (productOf ds)

theorem product_append (xs) (a b : List Polynomial) :
    valueAt xs (productOf (a ++ b)) = valueAt xs (productOf a) * valueAt xs (productOf b) := by
  induction a <;> simp [productOf, value_num, value_mul, Rat.mul_assoc, *]

theorem product_erase (xs) {d : Polynomial} {b : List Polynomial} (h : d ∈ b) :
    valueAt xs (productOf b) = valueAt xs d * valueAt xs (productOf (b.erase d)) := by
  induction b with
  | nil => cases h
  | cons e b ih =>
    by_cases q : e = d
    · simp [q, productOf, value_mul]
    · rw [List.erase_cons_tail (by simpa using q)]
      simp only [productOf, value_mul, ih (by simpa [Ne.symm q] using h)]
      exact mul_left_comm ..

/-- Two lists of factors, less those that they share. -/
def unshared : List Polynomial → List Polynomial → List Polynomial × List Polynomial
  | [], b => ([], b)
  | d :: a, b => if b.contains d then unshared a (b.erase d) else (d :: (unshared a b).1, (unshared a b).2)

theorem product_unshared (xs) (a b : List Polynomial) : ∃ c,
    valueAt xs (productOf a) = c * valueAt xs (productOf (unshared a b).1) ∧
    valueAt xs (productOf b) = c * valueAt xs (productOf (unshared a b).2) := by
  induction a generalizing b with
  | nil => exact ⟨1, by simp [unshared]⟩
  | cons d a ih =>
    unfold unshared; split
    next h =>
      have ⟨c, p, q⟩ := ih (b.erase d)
      exact ⟨valueAt xs d * c, by simp only [productOf, value_mul, p, Rat.mul_assoc],
        by rw [product_erase xs (d := d) (by simpa using h), q, Rat.mul_assoc]⟩
    next => have ⟨c, p, q⟩ := ih b; exact ⟨c, by simp only [productOf, value_mul, p]; exact mul_left_comm .., q⟩

structure Fraction where (top : Polynomial) (bottom : List Polynomial)

noncomputable def Fraction.plus (f g : Fraction) : Fraction :=
  ⟨(multiplied f.top (productOf (unshared f.bottom g.bottom).2)).combine_k
    (multiplied g.top (productOf (unshared f.bottom g.bottom).1)), f.bottom ++ (unshared f.bottom g.bottom).2⟩

noncomputable def Fraction.times (f g : Fraction) : Fraction := ⟨multiplied f.top g.top, f.bottom ++ g.bottom⟩

noncomputable def Fraction.power (f : Fraction) : Nat → Fraction
  | 0 => ⟨.num 1, []⟩
  | k + 1 => (f.power k).times f

/-- `x` is this quotient of polynomials in the atoms `xs`. The kernel decides equations by multiplying out. -/
structure Is (xs : List Rat) (x : Rat) (f : Fraction) : Prop where
  defined : valueAt xs (productOf f.bottom) ≠ 0
  equal : x * valueAt xs (productOf f.bottom) = valueAt xs f.top

structure Nth (xs : List Rat) (i : Nat) (x : Rat) : Prop where get : ∀ k, (atomTable xs k).get (k + i) = x

theorem nth_first {x xs} : Nth (x :: xs) 0 x := ⟨fun k => by simp [atomTable, Lean.RArray.get_eq_getImpl, Lean.RArray.getImpl]⟩

theorem nth_next {x y xs i} (h : Nth xs i x) : Nth (y :: xs) (i + 1) x := ⟨fun k => by
  have := h.get (k + 1)
  rw [show k + 1 + i = k + (i + 1) by omega] at this
  simpa [atomTable, Lean.RArray.get_eq_getImpl, Lean.RArray.getImpl] using this⟩

theorem is_atom {xs i x} (h : Nth xs i x) : Is xs x ⟨.ofVar i, []⟩ :=
  ⟨by simp [productOf, value_num], by
    have e : valueAt xs (.ofVar i) = x := (Lean.Grind.CommRing.Poly.denote_ofVar ..).trans (Nat.zero_add i ▸ h.get 0)
    simp [productOf, value_num, e]⟩

theorem is_int {xs} (k : Int) : Is xs k ⟨.num k, []⟩ := ⟨by simp [productOf, value_num], by simp [productOf, value_num]⟩

theorem is_nat {xs} (k : Nat) : Is xs (OfNat.ofNat k) ⟨.num k, []⟩ := is_int k

theorem is_via {xs x y f} (e : x = y) (h : Is xs y f) : Is xs x f := e ▸ h

theorem is_mul {xs x y f g} (a : Is xs x f) (b : Is xs y g) : Is xs (x * y) (f.times g) :=
  ⟨by simp [Fraction.times, product_append, Rat.mul_eq_zero, a.1, b.1],
    by simp only [Fraction.times, product_append, value_mul, ← a.2, ← b.2, Rat.mul_assoc, mul_left_comm y]⟩

theorem is_add {xs x y f g} (a : Is xs x f) (b : Is xs y g) : Is xs (x + y) (f.plus g) := by
  have ⟨c, p, q⟩ := product_unshared xs f.bottom g.bottom
  constructor
  · have := b.1
    simp only [Fraction.plus, product_append, ne_eq, Rat.mul_eq_zero, a.1, false_or]
    exact fun z => this (by rw [q, z, Rat.mul_zero])
  · simp only [Fraction.plus, product_append, value_add, value_mul, ← a.2, ← b.2, p, q, Rat.add_mul]
    simp only [Rat.mul_assoc, Rat.mul_comm (valueAt xs (productOf (unshared f.bottom g.bottom).2))]

theorem is_neg {xs x f} (a : Is xs x f) : Is xs (-x) (Fraction.times ⟨.num (-1), []⟩ f) :=
  is_via (by simp [Rat.neg_mul]) (is_mul (is_int (-1)) a)

theorem is_sub {xs x y f g} (a : Is xs x f) (b : Is xs y g) : Is xs (x - y) (f.plus (.times ⟨.num (-1), []⟩ g)) :=
  is_via (Rat.sub_eq_add_neg ..) (is_add a (is_neg b))

theorem is_div {xs x y f g} (h : y ≠ 0) (a : Is xs x f) (b : Is xs y g) :
    Is xs (x / y) (f.times ⟨productOf g.bottom, [g.top]⟩) :=
  is_mul (y := y⁻¹) a ⟨by simp [productOf, value_mul, value_num, ← b.2, Rat.mul_eq_zero, h, b.1],
    by simp [productOf, value_mul, value_num, ← b.2, ← Rat.mul_assoc, Rat.inv_mul_cancel y h]⟩

theorem is_pow {xs x f} (k : Nat) (a : Is xs x f) : Is xs (x ^ k) (f.power k) := by
  induction k with
  | zero => exact is_via (Rat.pow_zero x) (is_nat 1)
  | succ k ih => exact is_via (Rat.pow_succ x k) (is_mul ih a)

theorem is_zero {xs x f} (a : Is xs x f) (h : (f.top == .num 0) = true) : x = 0 := by
  have := a.2
  rw [eq_of_beq h, value_num] at this
  exact (Rat.mul_eq_zero.mp this).resolve_right a.1

theorem cancel (xs) {x y f g} (a : Is xs x f) (b : Is xs y g)
    (h : ((f.plus (.times ⟨.num (-1), []⟩ g)).top == .num 0) = true) : x = y := by
  rw [← Rat.sub_add_cancel (a := x) (b := y), is_zero (is_sub a b) h, Rat.zero_add]

theorem zero_times {x y : Rat} (h : x = 0) : x * y = 0 := by rw [h, Rat.zero_mul]

theorem over_zero {x y : Rat} (h : y = 0) : x / y = 0 := by simp [h, Rat.div_def]

theorem cast_scaled {x y : Int} (d : Int) (h : d * x = y ∧ d ≠ 0) : (x : Rat) = y / d := by
  rw [← h.1, Rat.intCast_mul, Rat.mul_comm, Rat.mul_div_cancel (by simpa using h.2)]
