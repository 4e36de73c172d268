structure Move (S : Type) where (chance cost : Rat) (to : S)

structure Game (S : Type) where (start : S) (over : S → Bool) (moves : S → List (Move S))

/-- The expected value of `f total state` after `t` moves from `s`, or at the end if that comes sooner. -/
def expected {S} (g : Game S) (f : Rat → S → Rat) : (t : Nat) → (s : S) → Rat
  | 0, s => f 0 s
  | t + 1, s => if g.over s then f 0 s else
      ((g.moves s).map fun m => m.chance * expected g (fun total => f (m.cost + total)) t m.to).sum

def meanAfter {S} (g : Game S) (t : Nat) (f : Rat → S → Rat) : Rat := expected g f t g.start

/-- 1 if the game is over and the event holds, and otherwise 0. -/
def endsIn {S} (g : Game S) (event : S → Bool) (s : S) : Rat := if g.over s && event s then 1 else 0

def TendsTo (u : Nat → Rat) (x : Rat) : Prop := ∀ ε > 0, ∃ T, ∀ t ≥ T, x - ε ≤ u t ∧ u t ≤ x + ε

/-- Play can come to this state. -/
inductive Reaches {S} (g : Game S) : S → Prop
  | start : Reaches g g.start
  | move {s m} : Reaches g s → g.over s = false → m ∈ g.moves s → m.chance ≠ 0 → Reaches g m.to

/-- Wherever play goes on, the chances are not negative and add up to 1. -/
def Stochastic {S} (g : Game S) : Prop := ∀ s, Reaches g s → g.over s = false →
  (∀ m ∈ g.moves s, 0 ≤ m.chance) ∧ ((g.moves s).map fun m => m.chance).sum = 1

/-- The chance that the game is over within `t` moves tends to 1. -/
def Ends {S} (g : Game S) : Prop := TendsTo (fun t => meanAfter g t fun _ s => if g.over s then 1 else 0) 1

/-- The chance that the game ends in the event is above 0. -/
def Possible {S} (g : Game S) (event : S → Bool) : Prop :=
  ∃ x > 0, TendsTo (fun t => meanAfter g t fun _ s => endsIn g event s) x

/-- `f low`, ..., `f high`. -/
def forEach {α} (low high : Int) (f : Int → α) : List α :=
  (List.range (high + 1 - low).toNat).map fun (i : Nat) => f (low + i)

def sumOver (low high : Int) (f : Int → Rat) : Rat := (forEach low high f).sum

def harmonic (order : Nat) (n : Int) : Rat := sumOver 1 n fun i => 1 / (i : Rat) ^ order

def factorial (n : Int) : Rat := (forEach 1 n fun i => (i : Rat)).foldl (· * ·) 1

def binomial (n k : Int) : Rat := if 0 ≤ k ∧ k ≤ n then factorial n / (factorial k * factorial (n - k)) else 0

def fibonacci : Int → Rat
  | .ofNat n => (n.repeat (fun (p : Rat × Rat) => (p.2, p.1 + p.2)) (0, 1)).1
  | .negSucc n => ((n + 1).repeat (fun (p : Rat × Rat) => (p.2 - p.1, p.1)) (0, 1)).1
